"""The tests' own shortcut gives what a cold start gives."""

import subprocess
import sys
from contextlib import closing

import pytest
from support.launcher import Launcher
from support.shell import HOLON, PATIENCE


@pytest.fixture(scope="module")
def warm():
    with closing(Launcher()) as launcher:
        yield launcher


def options(holon, **env):
    return {"input": "", "cwd": holon.cwd, "env": holon.env | env, "timeout": PATIENCE}


def both_ways(holon, warm, command):
    cold = subprocess.run(command, capture_output=True, text=True, **options(holon))
    return [(done.returncode, done.stdout, done.stderr) for done in (warm.run(command, **options(holon)), cold)]


@pytest.mark.parametrize("arguments", [["--help"], ["stätus"], ["daemon", "status"], ["config", "get", "limits"]])
def test_a_command_ends_the_same(holon, warm, arguments):
    forked, cold = both_ways(holon, warm, [HOLON, *arguments])
    assert forked == cold


@pytest.mark.parametrize(
    "code",
    [
        "print(os.getcwd(), sorted(os.environ.items()), sys.stdin.read(), len(os.listdir('/proc/self/fd')))",
        "print('x' * 200_000, end=''); sys.stderr.write('y' * 200_000); sys.exit(7)",
        "sys.exit('a message')",
        "os.kill(os.getpid(), 9)",
    ],
)
def test_a_script_ends_the_same(holon, warm, code):
    script = holon.write("script", f"#!{sys.executable}\nimport os, sys\n{code}\n")
    script.chmod(0o755)
    forked, cold = both_ways(holon, warm, [str(script)])
    assert forked == cold


def test_one_command_and_the_next_hash_differently(holon, warm):
    command = [str(holon.write("script", "print(hash('a'))"))]
    assert len({warm.run(command, **options(holon)).stdout for _ in range(2)}) == 2


@pytest.mark.parametrize("name", ["PYTHONPROFILEIMPORTTIME", "LANG", "LC_ALL", "TZ"])
def test_a_variable_that_python_reads_as_it_starts_calls_for_a_cold_start(holon, warm, name):
    assert warm.run([HOLON, "--help"], **options(holon, **{name: "other"})) is None
