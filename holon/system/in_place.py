"""Writing someone's file so that it stays the same file, with its hard links, its owner and its attributes."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from holon.system import durable


def write(path: Path, data: bytes) -> None:
    """In one step where a new file can stand in for the old. Elsewhere a copy lies beside it until it is whole."""
    if not _is_irreplaceable(path):
        durable.replace(path, data)
        return
    with open(os.open(path, os.O_WRONLY | os.O_NOFOLLOW), "wb") as file:
        durable.replace(spare_copy(path), data, 0o600)
        file.write(data)
        file.truncate()
        os.fsync(file.fileno())
    durable.remove(spare_copy(path))


def spare_copy(path: Path) -> Path:
    """If it exists, a write was cut off, and this is what the file should hold."""
    return path.with_name(f".{path.name[:200]}.holon-copy")


def _is_irreplaceable(path: Path) -> bool:
    with suppress(OSError):
        status = path.lstat()
        is_shared = status.st_nlink > 1 or (status.st_uid, status.st_gid) != (os.geteuid(), os.getegid())
        return stat.S_ISREG(status.st_mode) and os.access(path, os.W_OK) and (is_shared or _has_attributes(path))
    return False


def _has_attributes(path: Path) -> bool:
    """Such as an access list. A security label is given to every new file, and does not count."""
    return hasattr(os, "listxattr") and any(not name.startswith("security.") for name in os.listxattr(path))
