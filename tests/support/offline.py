"""Running a test where loopback is the only network, so that another maker's program can call nobody."""

import fcntl
import functools
import os
import socket
import struct
import subprocess
import sys
from pathlib import Path

import pytest

from support import npm

INSIDE = "PYTEST_OFFLINE"
UNSHARE = ["unshare", "--net", "--map-root-user"]
SET_FLAGS, UP = 0x8914, 1


def offline(test):
    """The test, with its model, runs in a second pytest, in a network namespace. Its `program` comes from npm."""

    @functools.wraps(test)
    def run(**fixtures):
        if INSIDE in os.environ:
            with socket.socket() as handle:
                fcntl.ioctl(handle, SET_FLAGS, struct.pack("16sH22x", b"lo", UP))
            return test(**fixtures)
        npm.require(fixtures["program"])
        if subprocess.run(["sh", "-c", '"$@" true', "sh", *UNSHARE], capture_output=True).returncode:
            pytest.skip("`unshare --net` does not work here, and the program must not reach a network")
        name = os.environ["PYTEST_CURRENT_TEST"].rpartition(" ")[0]
        scratch = fixtures["holon"].cwd / "offline"
        done = subprocess.run(
            [*UNSHARE, sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", f"--basetemp={scratch}", name],
            cwd=Path(__file__).parents[2],
            env={INSIDE: "1", "PATH": f"{Path(npm.NODE).parent}:/usr/bin:/bin", "HOME": os.environ["HOME"]},
            capture_output=True,
            text=True,
        )
        if done.returncode or "1 passed" not in done.stdout:
            pytest.fail(done.stdout + done.stderr, pytrace=False)
        return None

    return run
