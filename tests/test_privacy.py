"""Provider keys, and other users of the machine."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.model import Refusal, call, say
from support.services import require

from holon.tasks.keeper import Censor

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
    holon.sh(f"curl -fsS -d {KEY} {holon('callback', 'create', '--mode', 'enqueue_message')}")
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


@given(st.lists(st.sampled_from([b"s", b"k", b"sk", b"-", b"sk-s", b"\n"])), st.lists(st.integers(1, 5), min_size=1))
def test_a_key_is_blotted_out_wherever_the_reads_split_it(parts, sizes):
    data, censor, passed = b"".join(parts), Censor([b"sk-sk-"]), b""
    whole = data.replace(b"sk-sk-", b"******")
    while data:
        size = sizes[len(data) % len(sizes)]
        passed, data = passed + censor.filter(data[:size]), data[size:]
    assert passed + censor.held == whole


@pytest.mark.parametrize("made_by", ["holon", "hand"])
def test_another_user_can_read_and_trigger_nothing(holon, model, made_by, request):
    require(os.geteuid() == 0, "root, to act as another user")
    shared = Path(tempfile.mkdtemp())
    request.addfinalizer(lambda: (holon.close(), shutil.rmtree(shared)))
    shared.chmod(0o755)
    holon.home = shared / "home"
    holon.env["HOLON_HOME"] = str(holon.home)
    if made_by == "holon":
        holon("agent", "create", "main")
    holon.use_model(model)
    holon.write("secrets.env", f"KEY={KEY}\n")
    holon.write("agents/main/AGENTS.md", "A private role.")
    holon.start_daemon()
    model.script(call("ExecCommand", cmd="echo private | tee note"), say("A private reply."))
    holon("prompt", "--wait", "A private prompt")

    def as_nobody(script):
        options = {"user": 65534, "group": 65534, "extra_groups": [], "cwd": "/", "env": {"PATH": "/usr/bin:/bin"}}
        return subprocess.run(["sh", "-c", script], capture_output=True, text=True, **options).stdout.split()

    paths = " ".join(str(path) for path in holon.home.rglob("*"))
    open_to_all = as_nobody(f"for path in {paths}; do [ -r $path -o -w $path ] && echo ${{path##*/}}; done")
    assert set(open_to_all) <= ({"config.toml", ".gitignore"} if made_by == "hand" else set())
    post = """curl -s -o /dev/null -w '%{http_code} ' -H 'Content-Type: application/json' -d '{"text": "Hi"}'"""
    route = "api/control/agents/main/prompt"
    statuses = as_nobody(
        f"{post} --unix-socket {holon.home}/run/holon.sock http://localhost/{route};"
        f"{post} http://127.0.0.1:{holon.port}/{route}"
    )
    assert (statuses, holon.messages("operator")) == (["000", "401"], ["A private prompt"])
