"""Other users of the machine."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from support.model import call, say
from support.services import require
from test_privacy import KEY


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
