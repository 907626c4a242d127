"""Commands through a real sshd, which parses its arguments again, and `env`, which does not."""

import os
import shutil
import subprocess

import pytest
import test_exec_prefix as shared
from support.services import require
from support.shell import PATIENCE, is_alive, until

far = shared.far
test_quoting_directory_variables_and_exit_status_hold = shared.test_quoting_directory_variables_and_exit_status_hold
test_input_arrives_whole = shared.test_input_arrives_whole


SSHD = "/usr/sbin/sshd"


@pytest.fixture
def ssh(holon, tmp_path):
    require(os.path.exists(SSHD) and shutil.which("ssh"), "OpenSSH")
    if os.geteuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)
    for key in ("host", "user"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / key], check=True)
    settings = [
        f"ListenAddress=127.0.0.1:{holon.port}",
        f"HostKey={tmp_path}/host",
        f"AuthorizedKeysFile={tmp_path}/user.pub",
    ]
    settings += [
        "StrictModes=no",
        "PidFile=none",
        "PasswordAuthentication=no",
        "PermitUserRC=no",
        f"SetEnv=HOME={tmp_path}",
    ]
    log = tmp_path / "sshd.log"
    server = subprocess.Popen([SSHD, "-D", "-f", "/dev/null", "-E", log, *(f"-o{setting}" for setting in settings)])
    until(lambda: log.exists() and "listening" in log.read_text(), "sshd")
    options = [
        "BatchMode=yes",
        "StrictHostKeyChecking=no",
        "UserKnownHostsFile=/dev/null",
        "LogLevel=ERROR",
        "IdentitiesOnly=yes",
    ]
    yield [
        "ssh",
        "-F",
        "/dev/null",
        "-i",
        f"{tmp_path}/user",
        "-p",
        str(holon.port),
        *(f"-o{one}" for one in options),
        "127.0.0.1",
    ]
    server.kill()
    server.wait(PATIENCE)


@pytest.fixture(params=["ssh", "env"])
def prefix(request):
    return request.getfixturevalue("ssh") if request.param == "ssh" else shared.ENV


def test_stop_ends_the_far_processes_and_so_does_the_commands_own_end(holon, far):
    require(shutil.which("setsid"), "setsid")
    task = holon("task", "run", "Stubborn", "--cmd", "trap '' TERM; sleep 600 & echo $$ $!; wait")
    pids = until(lambda: holon("task", "output", task)).split()
    assert holon.json("task", "stop", task)["status"] == "cancelled"
    until(lambda: not any(map(is_alive, pids)))
    result = holon.tool("ExecCommand", cmd="sleep 600 & echo $!", yield_time_ms=60000)
    assert result["status"] == "completed"
    until(lambda: not is_alive(int(result["output"])))
