"""inbox/: a file dropped there is a message from the operator."""

import fcntl
import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

from holon.core.text import storable
from holon.home.layout import Agent, scan
from holon.system import durable

SETTLE_SECONDS = 0.15  # how long a file must have been left alone to count as saved
QUIET_SECONDS = 2  # the same, where the kernel cannot say whether it is still open


def arrivals(agent: Agent) -> Path:
    return agent.state / "arrived"


def empty(agent: Agent) -> None:
    """Move everything into state/, whatever it is: a file left behind would have systemd wake us for ever."""
    agent.bell.unlink(missing_ok=True)
    entries = [entry for entry in scan(agent.inbox) if entry.name != agent.bell.name]
    if not (entries or scan(arrivals(agent))):  # a killed wake may have moved those, and not synced
        return
    time.sleep(max((_unsettled_for(Path(entry.path)) for entry in entries), default=0))
    durable.make_folder(arrivals(agent))
    for entry in entries:
        with suppress(FileNotFoundError):
            written = os.lstat(entry.path).st_mtime_ns
            name = f"{written:020}-{storable(entry.name)[:40]}-{os.urandom(4).hex()}"
            os.rename(entry.path, arrivals(agent) / name)
    durable.sync_folder(arrivals(agent))
    with suppress(FileNotFoundError):
        durable.sync_folder(agent.inbox)


def original_name(arrived: Path) -> str:
    return arrived.name.partition("-")[2].rpartition("-")[0]


def is_being_written(path: Path) -> bool:
    """Whether some process has the file open for writing. Linux tells by refusing a read lease.

    NFS and SMB may refuse every lease, and there a file counts as closed once it has been left alone for a while.
    """
    if sys.platform != "linux" or not path.is_file():
        return False
    with suppress(PermissionError), open(path, "rb") as file:
        if _is_refused(file.fileno(), fcntl.F_RDLCK):
            return abs(time.time() - os.fstat(file.fileno()).st_mtime) < QUIET_SECONDS or _grants_leases(path.parent)
    return False


def _is_refused(descriptor: int, lease: int) -> bool:
    try:
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGWINCH)  # a broken lease would otherwise kill us with SIGIO
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, lease)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def _grants_leases(folder: Path) -> bool:
    from tempfile import TemporaryFile

    with suppress(OSError), TemporaryFile(dir=folder, prefix=".") as unshared:
        return not _is_refused(unshared.fileno(), fcntl.F_WRLCK)
    return False


def _unsettled_for(path: Path) -> float:
    try:
        status = path.lstat()
    except FileNotFoundError:
        return 0
    renamed_into_place = status.st_ctime_ns > status.st_mtime_ns and status.st_size > 0
    return 0 if renamed_into_place else settling_time(status.st_mtime)


def settling_time(changed_at: float) -> float:
    age = time.time() - changed_at
    return SETTLE_SECONDS - max(age, 0) if abs(age) < SETTLE_SECONDS else 0
