"""No test in this folder may start a process."""

import os
import sys
from unittest.mock import patch

import pytest

# Between them, these audit events cover subprocess, asyncio, pty and os.
STARTS = {"subprocess.Popen", "os.fork", "os.forkpty", "os.posix_spawn", "os.spawn", "os.system", "os.exec"}


class Guard:
    """An audit hook cannot be removed, so it is off between tests, and for those of other folders."""

    def __init__(self):
        self.is_on = False
        self.refused = []

    def __call__(self, event, arguments):
        if self.is_on and event in STARTS:
            self.refused.append(event)
            pytest.fail(f"{event}: a test that starts a process belongs outside tests/quick")


@pytest.fixture(autouse=True)
def scratch_environment():
    """An empty one, since making a scratch home would take longer than most of these tests."""
    kept = {name: value for name, value in os.environ.items() if name.startswith("PYTEST")}
    with patch.dict(os.environ, kept | {"HOME": os.devnull}, clear=True):
        yield


@pytest.fixture
def launcher():
    return None


@pytest.fixture(scope="session")
def guard():
    guard = Guard()
    sys.addaudithook(guard)
    return guard


@pytest.fixture(autouse=True)
def no_process(guard):
    guard.is_on, guard.refused = True, []
    yield
    guard.is_on = False
    assert guard.refused == []  # even if the failure was caught, or was in another thread
