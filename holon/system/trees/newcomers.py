"""Files that are new in a tree but not on the disk: they were ignored before, or were moved in from elsewhere.

Undo must not delete them, as it would a file that the work made, since there may be no other copy.
"""

import os
import struct
from contextlib import suppress
from pathlib import Path

from holon.system.trees.store import EMPTY_TREE, OUT_OF_SIGHT, TreeStore, is_gitignore


def amend(store: TreeStore, directory: Path, before: str, after: str, since: int) -> str:
    """`before` with a mark for each such file, or "" if there is none. It was taken at the file time `since`."""
    if before == after or not store.has(before):
        return ""
    [differences] = store.differences([(before, after)])
    added = {path: new for path, (old, new) in differences.items() if new and not old}
    older = {path for path in added if _is_older(directory / path, since)}
    if older:  # one that was merely moved has its content in the earlier tree
        known = {new.id for _, new in store.differences([(EMPTY_TREE, before)])[0].values() if new}
        older = {path for path in older if added[path].id not in known}
    if added and any(map(is_gitignore, differences)):
        older |= store.ignored_in(before, added)
    return store.amended(before, dict.fromkeys(older, OUT_OF_SIGHT)) if older else ""


def _is_older(path: Path, since: int) -> bool:
    with suppress(OSError):
        status = path.lstat()
        return status.st_mtime_ns < since and (status.st_ctime_ns < since or 0 < _birth_time(path) < since)
    return False


def _birth_time(path: Path) -> int:
    """In nanoseconds, or 0 where the system does not say. It tells a moved file from one unpacked with an old date."""
    import ctypes

    at_cwd, no_follow, wants_birth_time, its_offset = -100, 0x100, 0x800, 80
    statx, answer = getattr(ctypes.CDLL(None), "statx", None), ctypes.create_string_buffer(256)
    if statx is None or statx(at_cwd, os.fsencode(path), no_follow, wants_birth_time, answer):
        return 0
    if not struct.unpack_from("I", answer)[0] & wants_birth_time:
        return 0
    seconds, nanoseconds = struct.unpack_from("qI", answer, its_offset)
    return int(seconds * 10**9 + nanoseconds)
