"""Writes that are on disk when they return, and that a crash leaves whole or undone."""

import errno
import os
import stat
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from holon.core.errors import InvalidError, StorageError

LEAST_ROOM = 256 * 1024
SMALLEST_READ = 64 * 1024


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def make_folder(folder: Path, mode: int = 0o777) -> None:
    """With its parents. Nothing goes into a folder before it is synced, so only an empty one may still need that."""
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(mode, exist_ok=True)
    with os.scandir(folder) as entries:
        if next(entries, None) is None:
            sync_folder(folder / "..")


def make_untracked_folder(folder: Path) -> None:
    """A private one that git ignores, whatever repository it comes to be in."""
    if not (folder / ".gitignore").exists():
        make_folder(folder, 0o700)
        write(folder / ".gitignore", b"*\n")


def require_room(folder: Path) -> None:
    """Before work that costs money, and whose result could not be stored."""
    if is_full(folder):
        raise StorageError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(folder))


def is_full(folder: Path) -> bool:
    """Its disk has no room left for data, or for further files."""
    try:
        status = os.statvfs(folder)
    except FileNotFoundError:
        return False
    free = status.f_bfree if os.geteuid() == 0 else status.f_bavail
    return bool(status.f_blocks and free * status.f_frsize < LEAST_ROOM) or bool(status.f_files and not status.f_favail)


def read_regular(path: Path, limit: int) -> bytes:
    """Read a file, without hanging on a FIFO or a device or swallowing something huge."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    try:
        if not stat.S_ISREG((status := os.fstat(descriptor)).st_mode):
            raise InvalidError("this is not a regular file; replace it with one")
        data, piece = b"", max(status.st_size, SMALLEST_READ)  # the file may grow, and one in /proc states no size
        while more := os.read(descriptor, min(piece, limit + 1 - len(data))):
            data += more
    finally:
        os.close(descriptor)
    if len(data) > limit:
        raise InvalidError(f"the file is over the limit of {limit // 1024} KiB; move the bulk to another file")
    return data


def write(path: Path, data: bytes, mode: int | None = None) -> None:
    """Replace or create a file, through a symlink if it is one, and keep its permissions."""
    target = Path(os.path.realpath(path))
    make_folder(target.parent)
    replace(target, data, mode)


def replace(path: Path, data: bytes, mode: int | None = None) -> None:
    """The same in a folder that exists, and in place of a symlink."""
    os.replace(_stage(path, data, mode), path)
    sync_folder(path.parent)


def remove(path: Path) -> None:
    path.unlink(missing_ok=True)
    if path.parent.is_dir():
        sync_folder(path.parent)


def discard(path: Path) -> None:
    """Remove a file or a tree that nobody needs, so that no reader finds half of it."""
    doomed = path.with_name(".discarded")
    remove_tree(doomed)
    with suppress(OSError):
        path.rename(doomed).unlink()
    remove_tree(doomed)


def remove_tree(top: Path) -> None:
    """As much of it as can be, and not durably. Read-only folders go too, such as those of Go's module cache."""
    from shutil import rmtree

    rmtree(top, ignore_errors=True)
    if os.path.lexists(top):
        _make_folders_writable(top)
        rmtree(top, ignore_errors=True)


def _make_folders_writable(top: Path) -> None:
    """No link is followed."""
    waiting = [top]
    while waiting:
        path = waiting.pop()
        with suppress(OSError):  # it is another user's
            if stat.S_ISDIR(mode := path.lstat().st_mode):
                path.chmod(mode | stat.S_IRWXU)
                waiting += path.iterdir()


def write_cache(path: Path, data: bytes) -> None:
    """Not durable: readers rebuild a cache that is missing or damaged."""
    staged = path.with_name(f".{path.name}")
    path.parent.mkdir(exist_ok=True)
    staged.write_bytes(data)
    os.replace(staged, path)


def revise(path: Path, edit: Callable[[bytes], bytes], limit: int) -> None:
    """Change a file that an editor, which knows nothing of our locks, may save at the same moment.

    The new text is swapped in, and what came out is inspected. If that is not what we read, it is a
    person's save: it goes back, and we start again from it.
    """
    target = Path(os.path.realpath(path))
    while True:
        old = read_regular(target, limit)
        new = edit(old)
        if new == old:
            break
        staged = _stage(target, new)
        try:
            if _swap_if_unchanged(staged, target, old, new):
                break
        finally:
            staged.unlink(missing_ok=True)
        time.sleep(0.02)
    sync_folder(target.parent)


def _swap_if_unchanged(staged: Path, target: Path, old: bytes, new: bytes) -> bool:
    if target.read_bytes() != old:
        return False
    if not _exchange(staged, target):
        os.replace(staged, target)
        return True
    displaced = staged.read_bytes()
    if displaced == old:
        return True
    installed = new
    while displaced != installed:  # each further difference is a still newer save
        _exchange(staged, target)
        came_out = staged.read_bytes()
        if came_out == installed:
            break
        installed, displaced = displaced, came_out
    return False


def _exchange(first: Path, second: Path) -> bool:
    """Swap two names atomically; False where the system cannot."""
    import ctypes

    at_cwd, rename_exchange = -100, 2
    renameat2 = getattr(ctypes.CDLL(None, use_errno=True), "renameat2", None)
    if renameat2 is None:
        return False
    if renameat2(at_cwd, bytes(first), at_cwd, bytes(second), rename_exchange) == 0:
        return True
    code = ctypes.get_errno()
    if code in (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP):
        return False
    raise OSError(code, os.strerror(code), str(second))


def _stage(target: Path, data: bytes, mode: int | None = None) -> Path:
    # The name is fixed, so that redoing a write clears what the interrupted one left.
    staged = target.with_name(f".{target.name[:200]}.holon-new")
    staged.unlink(missing_ok=True)
    if mode is None and target.exists():
        mode = stat.S_IMODE(target.stat().st_mode)
    try:
        descriptor = os.open(staged, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666 if mode is None else 0o600)
        with open(descriptor, "wb") as file:
            if mode is not None:
                os.fchmod(file.fileno(), mode)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        staged.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, str(target)) from None
    return staged
