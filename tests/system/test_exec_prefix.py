"""Commands through a real sshd, which parses its arguments again."""

import os
import shutil
import subprocess

import pytest
import test_exec_prefix as shared
from support.services import require
from support.shell import PATIENCE, until

far = shared.far
test_quoting_directory_variables_and_exit_status_hold = shared.test_quoting_directory_variables_and_exit_status_hold
test_input_arrives_whole = shared.test_input_arrives_whole
test_stop_ends_the_far_processes_and_so_does_the_commands_own_end = (
    shared.test_stop_ends_the_far_processes_and_so_does_the_commands_own_end
)


SSHD = "/usr/sbin/sshd"


@pytest.fixture
def prefix(holon, tmp_path):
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
