"""Provider keys."""

from support.http import send
from support.model import Refusal, call, say

KEY = "sk-test-0123456789abcdef"


def test_a_key_reaches_no_file_and_no_prompt_however_it_comes_back(holon, model):
    holon.use_model(model, provider='api_key_env = "LOCAL_KEY"')
    holon.write("secrets.env", f"LOCAL_KEY={KEY}\n")
    (holon.cwd / "dotenv").write_text(KEY)
    holon.start_daemon()
    model.script(
        call("ExecCommand", cmd=f"env; cat {holon.home}/secrets.env", yield_time_ms=60_000),
        call("ReadFile", path="dotenv"),
        Refusal(401, f"{KEY} is wrong"),
    )
    done = holon.run("run", f"Is {KEY} right?", status=1)
    url = holon("callback", "create", "--mode", "enqueue_message")
    assert send(url, KEY, {"Content-Type": "application/x-www-form-urlencoded"}).status == 202
    holon.rest()
    holding = [path.name for path, data in holon.files().items() if data and KEY.encode() in data]
    assert holding == ["secrets.env"]
    assert KEY not in done.stderr + str([request.body for request in model.requests])
    assert f"LOCAL_KEY={'*' * len(KEY)}" in model.requests[1].results[0]["output"]


def test_a_key_reaches_a_task_that_is_given_it_by_name(holon, model):
    holon.write("secrets.env", f"OPENAI_API_KEY={KEY}\n")
    holon.write("agents/main/agent.toml", 'pass_env = ["OPENAI_API_KEY"]')
    model.script(call("ExecCommand", cmd="printenv OPENAI_API_KEY | tee got", yield_time_ms=60_000), say("Done."))
    holon("run", "Go")
    assert ((holon.cwd / "got").read_text(), model.requests[1].results[0]["output"][:3]) == (f"{KEY}\n", "***")


def test_a_token_that_a_task_is_passed_is_masked_like_a_key(holon, model):
    holon.write("secrets.env", "GH_TOKEN=ghp_hush0123456789\nGH_HOST=git.example.org\nGH_DB=pg://the-user:hush@db\n")
    holon.write("agents/main/agent.toml", 'pass_env = ["GH_*", "NPM_TOKEN"]')
    holon.env |= {"NPM_TOKEN": "npm_hush0123456789", "HTTPS_PROXY": "http://me:hush0123456789@127.0.0.1:9"}
    model.script(call("ExecCommand", cmd="env | tee got", yield_time_ms=60_000), call("ReadFile", path="got"))
    model.script(say("Done."))
    holon("run", "Go")
    holon.rest()
    assert (holon.cwd / "got").read_text().count("hush") == 4
    assert "hush" not in str(model.requests[-1].body) and "GH_HOST=git.example.org" in str(model.requests[-1].body)
    assert [path.name for path, data in holon.files().items() if data and b"hush" in data] == ["secrets.env"]
