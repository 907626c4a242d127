"""What Linux knows of the processes that the benchmark has started."""

import ctypes
import os
import re
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from benchmarks import BenchError

PR_SET_CHILD_SUBREAPER = 36
QUIET_SECONDS = 0.2
QUIET_SHARE = 0.02  # of a core


def adopt_orphans() -> None:
    """A process that detaches then stays in our tree, where it can be counted and ended."""
    if ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        raise BenchError("this kernel does not let a process adopt orphans")


def children(pid: int) -> list[int]:
    found = []
    with suppress(OSError):
        for thread in os.listdir(f"/proc/{pid}/task"):
            found += _read(pid, f"task/{thread}/children").split()
    return [child for child in map(int, found) if _is_alive(child)]


def descendants(pid: int) -> list[int]:
    return [member for child in children(pid) for member in tree(child)]


def tree(pid: int) -> list[int]:
    return [pid, *descendants(pid)]


def pss(pids: list[int]) -> int:
    """In bytes. A shared page is split among its users, so the sum counts it once."""
    return 1024 * sum(_field(pid, "smaps_rollup", "Pss") for pid in pids)


def rss(pids: list[int]) -> int:
    return 1024 * sum(_field(pid, "smaps_rollup", "Rss") for pid in pids)


def threads(pids: list[int]) -> int:
    return sum(_field(pid, "status", "Threads") for pid in pids)


def cpu_seconds(root: int) -> float:
    """Of a whole tree, with the threads and children that have ended."""
    seconds = 0.0
    for pid in tree(root):
        with suppress(OSError):
            # The id that clock_getcpuclockid(3) gives. This clock counts nanoseconds, where /proc counts ticks.
            seconds += time.clock_gettime(~pid << 3 | 2)
            seconds += sum(map(int, _stat(pid)[13:15])) / os.sysconf("SC_CLK_TCK")  # cutime and cstime
    return seconds


def wait_for(condition: Callable[[], object], what: str, *, timeout: float = 120, every: float = 0.02) -> None:
    deadline = time.monotonic() + timeout
    while not condition():
        if time.monotonic() > deadline:
            raise BenchError(f"waited {timeout:.0f} s in vain for {what}")
        time.sleep(every)


def wait_until_quiet(root: int) -> None:
    """The one sign, common to all the programs, that the last piece of work is over."""

    def is_quiet() -> bool:
        before = cpu_seconds(root)
        time.sleep(QUIET_SECONDS)
        return abs(cpu_seconds(root) - before) < QUIET_SECONDS * QUIET_SHARE

    wait_for(is_quiet, "the daemon to go quiet", every=0)


def kill(pids: list[int]) -> None:
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    wait_for(lambda: not any(map(_is_alive, pids)), "killed processes to end")


def _is_alive(pid: int) -> bool:
    return _stat(pid)[:1] not in ([], ["Z"])


def _stat(pid: int) -> list[str]:
    """The fields after the command's name, which may hold spaces."""
    return _read(pid, "stat").rpartition(")")[2].split()


def _field(pid: int, file: str, name: str) -> int:
    found = re.search(rf"^{name}:\s+(\d+)", _read(pid, file), re.MULTILINE)
    return int(found[1]) if found else 0


def _read(pid: int, file: str) -> str:
    try:
        return Path(f"/proc/{pid}/{file}").read_text()
    except OSError:  # it has just ended
        return ""
