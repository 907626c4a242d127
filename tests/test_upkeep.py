"""An upgrade under a running daemon, and the manual's commands for upgrading, backup and restore."""

import shutil
from pathlib import Path

import pytest
from support.http import send
from support.model import Gate, call, say
from support.shell import children_of, is_alive, until
from test_manual import ROOT, example


@pytest.fixture
def installed(holon, tmp_path):
    """A copy of the package, which the shell's `holon` runs and a test may change."""
    package = shutil.copytree(ROOT / "holon", tmp_path / "site/holon")
    for name in ("templates", "units"):
        (package / name).symlink_to(ROOT / name)
    holon.env["PYTHONPATH"] = str(package.parent)
    return package


@pytest.mark.long
def test_the_daemon_takes_up_an_upgrade_and_outlasts_a_broken_one(holon, model, installed, latch):
    gate = Gate(call("ListTasks"))
    model.script(gate)
    model.otherwise = say("Went on.")
    pid = holon.start_daemon()
    task = holon("task", "run", "Long", "--cmd", latch.command)
    holon("prompt", "Go")
    until(gate.reached.is_set)

    holon.sh(f"cd {installed}; echo 'import no_such_module' >> api/server.py; touch __init__.py ~/.holon/config.toml")
    until(lambda: "going on with the old code" in holon("daemon", "logs"))
    assert "still runs the old code, since the new code does not start (Module" in holon.run("status").stderr

    mend = f"cp {ROOT}/holon/api/server.py {installed}/api; touch {installed}/__init__.py ~/.holon/config.toml"
    mark = f"sed -i 's/daemon started/new daemon/' {installed}/drivers/daemon/lifecycle.py"
    holon.write("../bin/pipx", f"#!/bin/sh\n{mark}\n{mend}\n").chmod(0o755)
    holon.sh(example("upkeep.md", "pipx").replace("daemon status", "daemon status || [ $? = 3 ]"))
    until(lambda: f"new daemon, pid {pid}" in holon("daemon", "logs"))
    gate.opened.set()
    until(lambda: holon.journal("turn_ended"))
    assert holon.run("daemon", "status").stderr == "" and is_alive(holon.keeper(task))
    until(lambda: all(map(is_alive, children_of(pid))), "the old runners to be reaped")


def test_a_daemon_that_does_not_say_which_code_it_runs_is_warned_of(holon):
    holon.start_daemon()
    assert holon.run("status").stderr == ""
    (holon.home / "run/daemon-code.json").unlink()  # as the first release's daemon writes none
    assert "holon daemon restart" in holon.run("status").stderr
    assert "warning  driver: the daemon" in holon("doctor", status=None)
    assert "Warning" not in holon.run("daemon", "restart").stderr


def test_a_backup_is_restored_with_its_history_keys_and_callbacks(holon):
    holon.use_script("")
    holon.write("secrets.env", "KEY=made-up\n").chmod(0o600)
    holon.start_daemon()
    url = holon("callback", "create")
    holon("prompt", "--wait", "Before")
    holon("task", "run", "Long", "--cmd", f"echo $$ >> {holon.cwd}/starts; sleep 600")
    holon.rest()
    holon.sh(example("upkeep.md", "holon daemon stop\n(umask"))
    assert Path(holon.cwd, "holon-backup.tar.gz").stat().st_mode & 0o077 == 0
    holon("prompt", "--wait", "After")
    holon("task", "stop", "long")
    holon.rest()

    holon.sh(example("upkeep.md", "holon daemon stop\nif"))
    assert send(url, b"news").status == 202
    holon.rest()
    assert (holon.messages("operator"), len(holon.messages("callback"))) == (["Before"], 1)
    assert "interrupted" in holon.messages("task")[0] and len((holon.cwd / "starts").read_text().split()) == 1
    assert (holon.home / "secrets.env").read_text() == "KEY=made-up\n"
