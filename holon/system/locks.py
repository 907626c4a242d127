"""Kernel locks: the only proof that a process is alive.

A lifetime lock is a POSIX record lock, because one can ask who holds it without taking it, and a forked child
does not inherit it. The price is that closing any descriptor of the file drops it, so a process never opens the
file of a lock that it holds.
"""

import errno
import fcntl
import os
import struct
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from holon.core.errors import HolonError

# In seconds, while waiting for a lock.
LONGEST_NAP = 0.02
LOOK_EVERY = 2  # at who holds it
SILENCE = 5  # before saying who that is
PATIENT_SILENCE = 60

_patient: list[int] = []  # pids, since a fork is not patient unless it says so
_held: dict[Path, int] = {}  # to the pid that took it, since a fork copies this table but not the locks
_files: dict[Path, os.stat_result] = {}  # that those locks are on


@contextmanager
def lifetime_lock(path: Path) -> Iterator[bool]:
    """Try for the lock without waiting, and say whether it was won."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        try:
            fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            _held[path], _files[path] = os.getpid(), os.fstat(descriptor)
        except OSError as error:
            if error.errno not in (errno.EACCES, errno.EAGAIN):
                raise
        yield _held.get(path) == os.getpid()
    finally:
        _held.pop(path, None)
        _files.pop(path, None)
        os.close(descriptor)


def is_lost(path: Path) -> bool:
    """Whether the file of a lifetime lock that we took has been moved or replaced, so that it keeps nobody out."""
    try:
        return not os.path.samestat(os.stat(path), _files[path])
    except OSError as error:
        return error.errno in (errno.ENOENT, errno.ENOTDIR)


def holder(path: Path) -> int | None:
    """The pid that holds a lifetime lock, by the kernel's word; 0 if it is in another pid namespace."""
    if _held.get(path) == os.getpid():
        return os.getpid()
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except (FileNotFoundError, NotADirectoryError):
        return None
    try:
        return holder_of_bytes(descriptor, 0, 0)
    finally:
        os.close(descriptor)


def holder_of_bytes(descriptor: int, start: int, length: int) -> int | None:
    """The pid of another process that has locked any of those bytes. A `length` of 0 reaches to the end."""
    if sys.platform == "linux":
        answer = fcntl.fcntl(descriptor, fcntl.F_GETLK, struct.pack("hhqqi4x", fcntl.F_WRLCK, 0, start, length, 0))
        kind, _, _, _, pid = struct.unpack("hhqqi4x", answer)
    else:
        answer = fcntl.fcntl(descriptor, fcntl.F_GETLK, struct.pack("qqihh4x", start, length, 0, fcntl.F_WRLCK, 0))
        _, _, pid, kind, _ = struct.unpack("qqihh4x", answer)
    return None if kind == fcntl.F_UNLCK else max(int(pid), 0)


def await_release(path: Path, seconds: float = float("inf")) -> bool:
    """Wait until nobody holds a lifetime lock. False if `seconds` pass first."""
    deadline = time.monotonic() + seconds
    while holder(path) is not None:
        if time.monotonic() > deadline:
            return False
        time.sleep(0.005)
    return True


def signal_holder(path: Path, signal_number: int) -> None:
    pid = holder(path)
    if pid and pid != os.getpid():
        with suppress(ProcessLookupError):
            os.kill(pid, signal_number)


@contextmanager
def short_lock(path: Path, *, shared: bool = False) -> Iterator[None]:
    """Wait for a lock that others hold only briefly. It excludes threads as well as processes."""
    access = os.O_RDONLY if shared else os.O_RDWR  # NFS gives an exclusive lock only to a writer
    descriptor = os.open(path, access | os.O_CREAT, 0o600)
    try:
        for seconds in _attempts(path):
            if _flock_within(seconds, descriptor, fcntl.LOCK_SH if shared else fcntl.LOCK_EX):
                break
        yield
    finally:
        os.close(descriptor)


@contextmanager
def slow_lock(path: Path, seconds: float, purpose: str) -> Iterator[None]:
    """Wait up to `seconds` for a lock that another process may hold for long, say while it runs git."""
    from filelock import FileLock, Timeout

    lock = FileLock(path, mode=0o600)
    for timeout in _attempts(path, seconds):
        with suppress(Timeout):
            held = lock.acquire(timeout, poll_interval=LONGEST_NAP)
            break
    else:
        from holon.system.lock_holders import flock_holder

        cause = f"{flock_holder(path)} has been {purpose} for over {seconds:g} s"
        raise HolonError(f"{cause}; try again when it has finished, or end it (it holds {path})")
    with held:
        yield


@contextmanager
def patience() -> Iterator[None]:
    """Meanwhile this process outwaits a holder that is suspended. A command would rather fail, and name it."""
    _patient.append(os.getpid())
    try:
        yield
    finally:
        _patient.pop()


def _flock_within(seconds: float, descriptor: int, kind: int) -> bool:
    """By trying again and again, since a thread that blocks in flock can neither speak nor give up."""
    began = time.monotonic()
    while True:
        with suppress(BlockingIOError):
            fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
            return True
        if (waited := time.monotonic() - began) > seconds:
            return False
        time.sleep(min(waited / 10, LONGEST_NAP))


def _attempts(path: Path, seconds: float = float("inf")) -> Iterator[float]:
    """How long each attempt at the lock may take, until `seconds` are over. Between two, it looks at the holder."""
    began, said = time.monotonic(), ""
    yield min(LOOK_EVERY, seconds)
    from holon.system.lock_holders import flock_holder

    is_patient = os.getpid() in _patient
    while (waited := time.monotonic() - began) < seconds:
        culprit = flock_holder(path)
        news = f"{culprit} holds {path}"
        if culprit.is_suspended:
            news += f" and is suspended; let it go on with `fg` or `kill -CONT {culprit.pid}`, or kill it"
            if not is_patient:
                raise HolonError(news)
        is_news = culprit.is_suspended or waited > (PATIENT_SILENCE if is_patient else SILENCE)
        if is_news and news != said:
            with suppress(OSError):
                print(f"holon: waiting, since {news}", file=sys.stderr, flush=True)
            said = news
        yield min(LOOK_EVERY, seconds - waited)
