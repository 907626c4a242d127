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
