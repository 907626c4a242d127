"""The processes that show the operator an agent's replies. Each locks the byte at its pid in one file, for life."""

import fcntl
import os
from functools import cache
from pathlib import Path

from holon.home.layout import Agent
from holon.system import locks


def join(agent: Agent) -> int:
    pid = os.getpid()
    fcntl.lockf(_descriptor(agent.followers_lock, pid), fcntl.LOCK_SH, 1, pid)
    return pid


def is_following(agent: Agent, pid: int) -> bool:
    descriptor = _descriptor(agent.followers_lock, os.getpid())
    return pid == os.getpid() or locks.holder_of_bytes(descriptor, pid, 1) is not None


@cache
def _descriptor(path: Path, pid: int) -> int:
    """It stays open, since closing any descriptor of the file would drop our own lock. A fork opens its own."""
    return os.open(path, os.O_RDONLY | os.O_CREAT, 0o600)
