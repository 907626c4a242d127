"""The manners of a Unix tool."""

import os
import pty
import re
import select
import shutil
import subprocess
import sys
import tomllib

from support.model import call, say
from support.shell import HOLON, PATIENCE


def on_a_terminal(holon, *arguments, dialogue=(), env=None):
    """All that the terminal shows, typing each answer once its question has appeared."""
    ours, theirs = pty.openpty()
    ends = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    process = subprocess.Popen(
        [HOLON, *arguments], **ends, cwd=holon.cwd, env=holon.env | (env or {}), start_new_session=True
    )
    os.close(theirs)
    screen, pending = "", list(dialogue)
    try:
        while select.select([ours], [], [], PATIENCE)[0]:
            screen += os.read(ours, 4096).decode()
            if pending and pending[0][0] in screen and screen.endswith(": "):
                os.write(ours, pending.pop(0)[1].encode() + b"\n")
    except OSError:  # it has closed the terminal
        process.wait(PATIENCE)
    finally:
        process.kill()
        os.close(ours)
    return screen


def test_status_answers_at_a_glance(holon, model):
    holon.use_model(model, top='prices."local/scripted" = { input = 100, output = 0 }')
    model.script(say("", usage=(4000, 0, 0), calls=call("WaitFor", wake="operator_input", reason="Ship it?").calls))
    holon("prompt", "--wait", "Go", status=3)
    holon("agent", "create", "asleep")
    holon("timer", "create", "--agent", "asleep", "--after", "2h", "--summary", "Water the plants")
    holon.write("agents/broken/work-items/a.toml", "objective =")
    coloured = on_a_terminal(holon, "status")
    plain = on_a_terminal(holon, "status", env={"NO_COLOR": "1"})
    assert "\x1b[" in coloured
    assert "\x1b" not in plain + holon("status")
    for expected in (
        "main waits on you: Ship it?",
        "AGENT",
        "Water the plants",
        "a.toml:1:",
        "4,000 tokens, costing 0.40",
    ):
        assert expected in plain
    assert re.search(r"asleep +sleeping +0 +in (2h|1h59m)", plain)


def test_progress_is_shown_on_a_terminal_without_a_tasks_escapes(holon, model):
    model.script(call("ExecCommand", cmd="printf 'a\\033]0;title\\007\\033[2Jb'", yield_time_ms=60000), say("Done."))
    assert "· task: printf" in on_a_terminal(holon, "run", "Go")
    assert on_a_terminal(holon, "task", "output", holon.json("task", "list")[0]["id"]) == "ab"


def test_a_closed_pipe_is_no_error_to_speak_of(holon):
    holon("prompt", "-", stdin="line\n" * 100_000)
    assert holon.sh("(holon transcript --agent main | head -1 | cut -c1-8) 2>&1") == "operator"


def test_init_asks_for_a_model_without_echoing_the_key(holon, model):
    shutil.rmtree(holon.home)
    dialogue = [("Provider", "other"), ("Its URL", model.url), ("Model", "qwen"), ("Key", "sk-typed")]
    screen = on_a_terminal(holon, "init", dialogue=dialogue)
    assert ("Try: holon run" in screen, "sk-typed" in screen) == (True, False)
    assert (holon.home / "secrets.env").stat().st_mode & 0o777 == 0o600
    model.script(say("Hello."))
    assert holon("run", "Hi") == "Hello."
    assert (model.requests[0].body["model"], model.requests[0].headers["authorization"]) == ("qwen", "Bearer sk-typed")
    assert "Provider" not in on_a_terminal(holon, "init")


def test_init_and_doctor_tell_of_a_refused_key_and_what_else_to_mend(holon, model):
    model.accepted_key = "sk-right"
    options = ("init", "--model", "local/scripted", "--key-stdin")
    assert "refuses the key (401)" in holon.run(*options, stdin="sk-wrong\n", status=1).stderr
    assert "refuses the key" in holon("doctor", status=1)
    holon(*options, stdin="sk-right\n")
    assert "ok       model: local/scripted answers" in holon("doctor")

    holon.write("hooks/on-brief", "#!/bin/sh\n")
    holon.write("hooks/on-breif", "#!/bin/sh\n").chmod(0o755)
    holon("config", "set", "providers.local.base_url", f"http://127.0.0.1:{holon.port}/v1")
    (holon.home / "secrets.env").chmod(0o644)
    findings = holon("doctor", status=1)
    assert all(
        remedy in findings for remedy in ("chmod go-rwx", "chmod +x", "on-brief, on-question", "start the server")
    )


def test_config_set_keeps_the_file_and_refuses_what_is_invalid(holon):
    path = holon.write("config.toml", "# mine\nmodel = 'a/b'  # why\n")
    for key, value in (
        ("limits.tokens_per_day", "1000"),
        ("fallback", '["c/d"]'),
        ('prices."a/b.1"', "{ input = 1, output = 2 }"),
    ):
        holon("config", "set", key, value)
    written = path.read_text()
    assert written.startswith("# mine\nmodel = 'a/b'  # why\n")
    assert "did you mean 'model'?" in holon.run("config", "set", "modle", "x", status=2).stderr
    assert "not a whole number" in holon.run("config", "set", "limits.steps_per_turn", "many", status=2).stderr
    assert path.read_text() == written
    assert [holon("config", "get", key) for key in ("model", "limits.tokens_per_day", "limits.steps_per_turn")] == [
        "a/b",
        "1000",
        "1200",
    ]
    holon("config", "set", "--agent", "main", "env.MODE", "ci")
    assert holon.json("config", "get", "--agent", "main", "env") == {"MODE": "ci"}


def test_a_quick_command_imports_nothing_heavy(holon):
    holon("agent", "create", "main")
    for command in (["status"], ["work-item", "list"], ["prompt", "Hi"], ["--help"]):
        done = subprocess.run(
            [sys.executable, "-X", "importtime", "-m", "holon", *command], env=holon.env, capture_output=True, text=True
        )
        imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
        assert "click" in imported
        assert imported & {"urllib3", "yaml", "tomlkit", "starlette", "textual", "watchdog", "mcp", "asyncio"} == set()


def test_ten_config_sets_at_once_lose_no_write(holon):
    """The file is long, so that each command takes long enough over it for the others to overlap."""
    before = "".join(f'prices."old/{number}" = {{ input = 1, output = 1 }}\n' for number in range(100))
    path = holon.write("config.toml", before)
    setters = [holon.spawn("config", "set", f'prices."new/{n}"', f"{{ input = {n}, output = 0 }}") for n in range(10)]
    assert [setter.wait(PATIENCE) for setter in setters] == [0] * 10
    added = {f"new/{number}": {"input": number, "output": 0} for number in range(10)}
    assert tomllib.loads(path.read_text())["prices"] == tomllib.loads(before)["prices"] | added
