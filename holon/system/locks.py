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
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from holon.core.errors import HolonError

_held: dict[Path, int] = {}  # to the pid that took it, since a fork copies this table but not the locks


@contextmanager
def lifetime_lock(path: Path) -> Iterator[bool]:
    """Try for the lock without waiting, and say whether it was won."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        try:
            fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            _held[path] = os.getpid()
        except OSError as error:
            if error.errno not in (errno.EACCES, errno.EAGAIN):
                raise
        yield _held.get(path) == os.getpid()
    finally:
        _held.pop(path, None)
        os.close(descriptor)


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
    """Other than this process. A `length` of 0 reaches to the end."""
    if sys.platform == "linux":
        answer = fcntl.fcntl(descriptor, fcntl.F_GETLK, struct.pack("hhqqi4x", fcntl.F_WRLCK, 0, start, length, 0))
        kind, _, _, _, pid = struct.unpack("hhqqi4x", answer)
    else:
        answer = fcntl.fcntl(descriptor, fcntl.F_GETLK, struct.pack("qqihh4x", start, length, 0, fcntl.F_WRLCK, 0))
        _, _, pid, kind, _ = struct.unpack("qqihh4x", answer)
    return None if kind == fcntl.F_UNLCK else max(int(pid), 0)


def signal_holder(path: Path, signal_number: int) -> None:
    pid = holder(path)
    if pid and pid != os.getpid():
        with suppress(ProcessLookupError):
            os.kill(pid, signal_number)


@contextmanager
def short_lock(path: Path, *, shared: bool = False) -> Iterator[None]:
    """Wait for a lock that others hold only briefly. It excludes threads as well as processes."""
    descriptor = os.open(path, os.O_RDONLY | os.O_CREAT, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def slow_lock(path: Path, seconds: float, purpose: str) -> Iterator[None]:
    """Wait up to `seconds` for a lock that another process may hold for long, say while it runs git."""
    from filelock import FileLock, Timeout

    try:
        held = FileLock(path, timeout=seconds, mode=0o600).acquire()
    except Timeout:
        raise HolonError(
            f"another Holon process has been {purpose} for over {seconds:g} s; "
            f"try again when it has finished, or end it (it holds {path})"
        ) from None
    with held:
        yield
