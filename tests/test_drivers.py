"""One behaviour under every driver. Here it is the daemon; system/test_drivers.py runs the same under the others."""

import subprocess
import sys

import pytest
from support.http import send
from support.model import call, say
from support.shell import until

from holon.system.locks import holder

INSTALL = {
    "daemon": ["daemon", "start"],
    "systemd": ["systemd", "install"],
    "on-demand": ["systemd", "install", "--on-demand"],
    "cron": ["cron", "install"],
}


@pytest.fixture
def driver():
    return "daemon"


def service_processes(cgroup):
    return [pid for path in cgroup.glob("**/holon*.service/cgroup.procs") for pid in _read(path).split()]


def _read(path):
    try:
        return path.read_text()
    except OSError:  # the cgroup has just gone
        return ""


def asleep(holon, cgroup):
    until(lambda: (holon.home / "run/handed-over").exists() and not service_processes(cgroup), "zero processes")


def test_the_scenario(holon, model, latch, driver, request):
    """Nothing here drives the agent: each step is left to the driver, on demand from a standing start."""

    def turns_reach(count):
        until(lambda: len(holon.journal("turn_ended", "late")) == count, f"turn {count}")
        if driver == "on-demand":
            until(lambda: not holder(holon.home / "run/daemon.lock"), "the supervisor to leave")

    has_listener = driver != "cron"
    model.script(
        call("CreateWorkItem", objective="Job")
        + call("ExecCommand", cmd=f"{latch.command}; echo $((6 * 7))", yield_time_ms=0),
        lambda request: call("WaitFor", wake="task_result", resource=request.latest("task_id"), reason="build"),
        call("WaitFor", wake="operator_input", reason="Go on?"),
        call("CreateTimer", duration_ms=4000, summary="Look again"),
        lambda request: call("WaitFor", wake="timer", resource=request.latest("timer_id"), reason="later"),
        *[call("CreateCallback", summary="CI") + call("WaitFor", wake="external", reason="CI")] * has_listener,
        call("CompleteWorkItem", summary="Done."),
    )
    holon(*INSTALL[driver])
    if driver == "on-demand":
        asleep(holon, request.getfixturevalue("systemd"))
    holon("agent", "create", "late")
    holon("prompt", "--agent", "late", "Go")
    latch.wait_for_start()
    turns_reach(1)

    if driver == "daemon":
        holon("daemon", "restart")
    elif driver != "cron":
        holon.sh("systemctl --user restart holon.service")
    turns_reach(1)
    latch.release()
    turns_reach(2)
    assert "Output:\n42" in model.requests[2].news

    holon.sh("""sed -i 's/^answer = ""/answer = "By hand"/' ~/.holon/agents/late/work-items/*.toml""")
    until(lambda: len(model.requests) == 6)
    assert "By hand" in model.requests[3].news
    assert "Look again" in model.requests[5].news
    if has_listener:
        turns_reach(4)
        url = next(
            entry["result"]["callback_url"]
            for entry in holon.journal("tool_result", "late")
            if entry["name"] == "CreateCallback"
        )
        assert send(url, "green").status == 202
    until(lambda: holon.journal("briefed", "late"))
    assert len(latch.pids) == 1


@pytest.mark.long
def test_a_week_of_watching_costs_nothing_and_each_event_is_one_turn(holon, model, driver, request):
    """A day lasts three seconds, which is long enough for an on-demand supervisor to leave."""

    def turns_reach(count):
        until(lambda: len(holon.journal("turn_ended")) == count, f"turn {count}")

    (drop := holon.cwd / "drop 50%").mkdir()
    value = holon.write("agents/main/value", "41")
    holon.write("agents/main/timers/drop.toml", f'summary = "File it"\npath = "{drop}/*"')
    timer = holon.write(
        "agents/main/timers/t.toml", 'summary = "S"\nevery = "3s"\ncheck = "cat value"\nwake_on = "change"'
    )
    model.script(call("WaitFor", wake="external", reason="CI", until="test -e green", every_ms=3000))
    model.script(say("It changed."), call("CompleteWorkItem", summary="Green."), say("Filed."))
    holon("work-item", "create", "Watch")
    holon(*INSTALL[driver])
    for day in range(1, 8):
        until(lambda day=day: min(len(holon.journal(kind)) for kind in ("firing_ended", "wait_tried")) >= day)
    assert len(model.requests) == 1
    value.with_name("new").write_text("91")
    value.with_name("new").replace(value)
    turns_reach(2)
    timer.unlink()
    (holon.agent() / "workspace/green").touch()
    turns_reach(3)
    if driver == "on-demand":  # from here on nothing is due, and only systemd's own watch can wake it
        asleep(holon, request.getfixturevalue("systemd"))
    (drop / "a.pdf").touch()
    turns_reach(4)
    assert [
        word in request.news for word, request in zip(("+91", "succeeded", "a.pdf"), model.requests[1:], strict=True)
    ] == [True] * 3


def test_a_path_with_a_space_and_a_percent_sign_works_and_tasks_find_the_users_tools(holon, driver, tmp_path):
    odd = tmp_path / "50% $of it"
    odd.mkdir()
    (odd / "venv").symlink_to(sys.prefix)
    (odd / "greet").write_text('#!/bin/sh\necho "$GREETING $GH_TOKEN"\n')
    (odd / "greet").chmod(0o755)
    holon.home = odd / "h"
    holon.env |= {"HOLON_HOME": str(holon.home), "PATH": f"{odd}:{holon.env['PATH']}"}
    holon.configure()
    holon.use_script(
        "greet; holon agent list | cut -f1; git init -q w; git init -q --bare r; cd w\n"
        "git commit -q --allow-empty -m one && git push -q ../r HEAD:main && echo pushed"
    )
    identity = ", ".join(f'GIT_{role}_{key} = "t"' for role in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL"))
    holon.write(
        "agents/main/agent.toml",
        f'command = ["./run"]\npass_env = ["GH_TOKEN"]\nenv = {{ GREETING = "hello", {identity} }}',
    )
    holon.write("secrets.env", "GH_TOKEN=token\n")
    subprocess.run(
        [odd / "venv/bin/python", "-m", "holon", *INSTALL[driver]], env=holon.env, check=True, capture_output=True
    )
    holon("prompt", "Hi")
    assert until(lambda: holon.journal("turn_ended"))[0]["reply"] == "hello token\nmain\npushed"


def test_without_a_manager_install_says_what_else_to_use(holon):
    assert "holon cron install" in holon.run("systemd", "install", status=1).stderr
    assert not holon.home.exists()
