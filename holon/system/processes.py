"""Forking a child that shares its parent's imports and nothing else."""

import os
import signal
import traceback
from collections.abc import Callable, Sequence


def fork(work: Callable[[], int], keep: Sequence[int] = ()) -> int:
    """Run `work` in a session of its own, with only the standard descriptors and `keep`. It gives the exit status."""
    if pid := os.fork():
        return pid
    status = 1
    try:
        signal.set_wakeup_fd(-1)
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGCHLD):
            signal.signal(number, signal.SIG_DFL)
        os.setsid()
        for descriptor in set(map(int, os.listdir("/dev/fd"))) - {0, 1, 2, *keep}:
            os.closerange(descriptor, descriptor + 1)
        status = work()
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(status)


_tether: list[int] = []


def fork_tethered(work: Callable[[], int], keep: Sequence[int]) -> int:
    """The same, for a child that must not outlive its parent, however that ends."""
    if not _tether:
        _tether.extend(os.pipe())  # only the parent holds the writing end, and never writes

    def exit_with_parent() -> None:
        os.read(_tether[0], 1)
        os._exit(0)

    def tethered() -> int:
        from threading import Thread

        Thread(target=exit_with_parent, daemon=True).start()
        return work()

    return fork(tethered, [*keep, _tether[0]])
