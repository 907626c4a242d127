"""The manual's commands for another machine, through a real sshd, and an upgrade under a real systemd."""

import shlex
import shutil
import socket

import test_upkeep as shared
from support.services import require
from support.shell import HOLON, until
from test_manual import example

from . import test_exec_prefix

installed, ssh = shared.installed, test_exec_prefix.ssh


def unused_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return str(server.getsockname()[1])


def test_the_commands_for_another_machine_run(holon, ssh, tmp_path):
    require(shutil.which("curl") and shutil.which("bash"), "curl and bash")
    *options, address = ssh[1:]
    launch = [shutil.which("ssh"), *options, f"-oHostName={address}"]
    holon.write("../bin/ssh", f'#!/bin/sh\nexec {shlex.join(launch)} "$@"\n').chmod(0o755)
    (tmp_path / ".local/bin").mkdir(parents=True)
    (tmp_path / ".local/bin/holon").symlink_to(HOLON)
    holon.write("config.toml", f'http.listen = "127.0.0.1:{(port := unused_port())}"\n')
    holon.use_script("echo Looks fine")
    holon.sh("ssh server '~/.local/bin/holon daemon start'; git init -q; echo a > f; git add f; echo changed > f")
    tunnel = example("upkeep.md", "ssh -f").replace("7878", port).replace("7879", unused_port())
    printed = holon.sh("bash -ec " + shlex.quote(example("upkeep.md", "far()") + tunnel))
    assert holon.messages("operator") == ["Don't deploy today; $5 is the limit", "Review this"]
    assert "+changed" in str(holon.turns()) and "Looks fine" in printed and '"id":"main"' in printed


def test_systemd_starts_the_daemon_afresh_after_an_upgrade(holon, systemd, installed):
    holon.configure()
    holon.sh(f"systemctl --user set-environment PYTHONPATH={installed.parent}")
    holon("systemd", "install")
    pid = holon.json("daemon", "status")["pid"]
    holon.sh(f"touch {installed}/__init__.py ~/.holon/config.toml")
    until(lambda: holon.json("daemon", "status", status=None)["pid"] not in (None, pid))
    until(lambda: holon.run("daemon", "status").stderr == "")
    assert "has been upgraded" in holon("daemon", "logs")
