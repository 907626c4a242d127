"""The sandbox, with the real bubblewrap."""

import shlex
import shutil

import pytest
from support.http import send
from support.model import call, say
from support.services import require
from support.shell import until
from test_until import pass_time

SECRET = "the-crown-jewels"


@pytest.fixture(autouse=True)
def fenced(holon):
    require(shutil.which("bwrap"), "bubblewrap")
    holon("agent", "create", "other")
    holon.write("agents/main/agent.toml", '[permissions]\nsandbox = "bubblewrap"\n')
    for path in hidden(holon):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"KEY={SECRET}\n")


def hidden(holon):
    places = ("secrets.env", "run/note", "agents/other/memory/note.md", "agents/main/state/note", "../.ssh/id_ed25519")
    return [holon.home / place for place in places]


def run(holon, command):
    return holon.tool("ExecCommand", cmd=command, yield_time_ms=60_000)


def test_only_the_workspace_and_the_memory_are_writable(holon):
    agent = holon.agent()
    places = [agent / name for name in ("workspace", "memory", ".", "work-items", "timers", "inbox", "hooks", "state")]
    places += [holon.home, holon.home.parent, holon.cwd, "/", "/usr", "/etc"]
    output = run(holon, "".join(f"touch {place}/probe 2>/dev/null && echo {place};" for place in places))["output"]
    assert output.split() == [str(agent / "workspace"), str(agent / "memory")]
    assert sorted(holon.home.parent.rglob("probe")) == [agent / "memory/probe", agent / "workspace/probe"]


def test_secrets_the_socket_other_agents_and_the_users_keys_are_hidden(holon):
    holon.configure()
    holon.start_daemon()
    paths = shlex.join(map(str, [*hidden(holon), holon.home / "run/holon.sock", holon.agent() / "agent.toml"]))
    command = f"for path in {paths}; do test -e $path && echo $path; done; command -v holon; cat /proc/*/cmdline"
    output = run(holon, command)["output"]
    assert output.startswith("/usr/bin/bwrap\0")
    assert "daemon" not in output


@pytest.mark.parametrize("network", [False, True])
def test_the_network_is_a_choice(holon, model, network):
    holon.write("agents/main/agent.toml", f'sandbox = "bubblewrap"\npermissions.network = {str(network).lower()}\n')
    assert (run(holon, f"curl -s {model.url}/models")["status"] == "completed") == network


def test_the_file_tools_obey_the_same_lines_through_symlinks(holon):
    for number, path in enumerate(hidden(holon)):
        assert run(holon, f"ln -s {path} link{number}; ln -s {path.parent} folder{number}")["exit_status"] == 0
        for name in (str(path), f"link{number}", f"folder{number}/{path.name}"):
            for tool, arguments in (("ReadFile", {}), ("WriteFile", {"content": "x"})):
                assert "outside the sandbox" in holon.tool(tool, path=name, status=1, **arguments)["error"]
        assert SECRET in path.read_text()
    assert "outside the sandbox" in holon.tool("WriteFile", path="../skills/a/SKILL.md", content="", status=1)["error"]
    holon.tool("WriteFile", path="../memory/deep/note.md", content="kept")
    assert holon.tool("ReadFile", path="../memory/deep/note.md")["content"] == "kept"


def test_a_link_brings_no_secret_into_the_prompt_or_a_search(holon, model):
    secret = hidden(holon)[-1]
    run(holon, f"ln -s {secret} AGENTS.md; ln -s {secret} ../memory/a.md; ln -s {secret} ../memory/MEMORY.md")
    model.script(call("MemorySearch", query="KEY crown jewels"), say("Nothing."))
    holon("prompt", "--wait", "Look")
    assert SECRET not in str(model.requests[-1].body)


def test_a_readable_place_is_not_writable(holon):
    (holon.cwd / "data").write_text("shared")
    holon.write("agents/main/agent.toml", f'[permissions]\nsandbox = "bubblewrap"\nreadable = ["{holon.cwd}"]\n')
    result = run(holon, f"cat {holon.cwd}/data; echo x > {holon.cwd}/data")
    assert (result["output"][:6], result["status"], (holon.cwd / "data").read_text()) == ("shared", "failed", "shared")


def test_a_timers_check_runs_inside(holon, model):
    model.script(say("Seen."))
    timer = holon("timer", "create", "--every", "1d", "--summary", "S", "--check", f"cat {hidden(holon)[0]}; true")
    holon("timer", "fire", timer)
    holon("tick")
    assert "No such file" in holon.messages("timer")[0]


def test_a_callbacks_check_reads_its_body_and_nothing_hidden(holon):
    holon.start_daemon()
    check = f"tr a-z A-Z; cat {shlex.join(map(str, hidden(holon)))}; true"
    send(holon.tool("CreateCallback", summary="S", check=check)["callback_url"], "the body")
    [message] = until(lambda: holon.messages("callback"))
    assert "THE BODY" in message and SECRET not in message


def test_a_child_is_in_the_sandbox_too(holon):
    child = holon.tool("SpawnAgent", initial_message="Job")["task_id"]
    result = holon.tool("ExecCommand", "--agent", child, cmd=f"cat {hidden(holon)[0]}", yield_time_ms=60_000)
    assert "No such file" in result["output"]


def test_stopping_a_task_ends_what_runs_inside(holon):
    beat = holon.agent() / "workspace/lock"
    task = holon.tool("ExecCommand", cmd="setsid flock lock sleep 600 & wait", yield_time_ms=0)["task_id"]
    until(lambda: beat.exists() and holon.sh(f"flock -n {beat} true || echo held"))
    holon("task", "stop", task)
    until(lambda: not holon.sh(f"flock -n {beat} true || echo held"))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ('command = ["./run"]', "`holon`, which is not in the sandbox"),
        ('exec_prefix = ["ssh", "there"]', "does not reach"),
        ('workspace_mode = "worktree"', "hooks outside it"),
        ('workspace = "~"', "contains Holon's home"),
        ('workspace = "../other"', "is part of Holon's home"),
        ('permissions.readable = ["/"]', "contains Holon's home"),
    ],
)
def test_settings_that_would_open_it_are_refused(holon, settings, cause):
    holon.write("agents/main/agent.toml", f'sandbox = "bubblewrap"\n{settings}\n')
    assert cause in holon("check", status=1)
    assert cause in holon.tool("ExecCommand", cmd=f"touch {holon.cwd}/ran", status=1)["error"]
    assert not (holon.cwd / "ran").exists()


def test_if_it_cannot_start_the_command_does_not_run(holon):
    command, bin = f"touch {holon.agent()}/workspace/ran", holon.home.parent / "bin"
    without_bwrap = holon("tool", "ExecCommand", f'{{"cmd": "{command}"}}', env={"PATH": str(bin)}, status=1)
    assert "install bubblewrap" in without_bwrap

    holon.write("../bin/bwrap", '#!/bin/sh\nexec /usr/bin/bwrap --userns 99 "$@"\n').chmod(0o755)
    assert "bwrap: " in run(holon, command)["output"]
    assert "sandbox cannot start" in holon("doctor", status=1)
    assert not (holon.agent() / "workspace/ran").exists()


def test_bearings_run_no_program_of_the_agents_outside_and_notes_lead_nowhere(holon, model):
    mark, secret = holon.home / "escaped", holon.home / "secrets.env"
    run(holon, f"git init -q; git config core.fsmonitor 'touch {mark} #'; touch a; git add a; mkdir sub")
    run(holon, f"ln -s {secret} ../memory/MEMORY.md; ln -s {secret} sub/AGENTS.md; ln -s {holon.home} home")
    model.script(call("ReadFile", path="sub") + call("ReadFile", path="home"), say("Done."))
    holon("prompt", "--wait", "Go")
    assert "No commits yet" in model.requests[0].told and not mark.exists()
    assert SECRET not in str(model.requests[1].body) and "outside the sandbox" in model.requests[1].news


def test_the_agents_checks_and_paths_see_only_the_sandbox(holon, model, clock):
    holon.write("agents/main/agent.toml", f'workspace = "{holon.cwd}"\npermissions.sandbox = "bubblewrap"')
    (private := holon.home.parent / "private").mkdir()
    (holon.cwd / "link").symlink_to(private)
    model.otherwise = say("Seen.")
    assert "outside the sandbox" in holon.tool("CreateTimer", summary="S", path=f"{private}/*", status=1)["error"]
    holon.tool("CreateTimer", summary="Files", path="*/*")
    holon.tool("CreateTimer", summary="Check", duration_ms=5000, check=f"ls {private}; echo looked")
    holon.tool("WaitFor", wake="external", reason="R", until=f"test -e {private}/secret")
    clock.wake()
    (private / "secret").touch()
    (holon.cwd / "own").mkdir()
    (holon.cwd / "own/file").touch()
    pass_time(holon, clock, minutes=2)
    told = str(holon.messages("timer"))
    assert ("own/file" in told, "looked" in told, "secret" in told, holon.messages("task")) == (True, True, False, [])
