"""What a folder holds, and whether a file has changed, at the least cost."""

import os
import time
from collections.abc import Iterable
from pathlib import Path

from holon.core.text import verbatim

Stamp = tuple[int, int, int, int]

LARGE = 200  # entries; a smaller folder is not worth remembering
COARSEST_CLOCK = 2  # seconds, of a file system: a second change within one tick leaves a stamp as it was

_settled: dict[str, tuple[Stamp, list[str]]] = {}


def stamp(status: os.stat_result) -> Stamp:
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def stamps_of(names: Iterable[str], within: Path | str) -> dict[str, Stamp]:
    """Of those that exist. The kernel is spared the way to `within` for each."""
    stamps = {}
    try:
        folder = os.open(within, os.O_RDONLY | os.O_DIRECTORY)
    except OSError:
        return {}
    try:
        for name in names:
            try:
                status = os.stat(name, dir_fd=folder)
            except OSError:
                continue
            stamps[name] = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    finally:
        os.close(folder)
    return stamps


def names_in(folder: str) -> list[str]:
    """Without the hidden ones, in the file system's order. The list may be shared, and is not to be changed."""
    try:
        if (known := _settled.get(folder)) and known[0] == stamp(os.stat(folder)):
            return known[1]
        began = time.time()
        names = [name for name in os.listdir(folder) if name[0] != "."]
        if len(names) >= LARGE and (status := os.stat(folder)).st_ctime < began - COARSEST_CLOCK:
            _settled[folder] = (stamp(status), names)
    except (FileNotFoundError, NotADirectoryError):
        return []
    return names


def without_briefs(files: list[str], briefs: list[str]) -> list[str]:
    """Those of the items' files that may still be open."""
    briefed = set(briefs)
    return [name for name in files if f"{name.rpartition('.')[0]}.md" not in briefed] if briefed else files


def bytes_under(folder: "os.PathLike[str]") -> int:
    """What its files take up on the disk."""
    files = (f"{parent}/{name}" for parent, _, names in os.walk(folder) for name in names)
    return sum(os.lstat(file).st_blocks * 512 for file in files)


def shown(folder: Path) -> list[str]:
    """Its names for a reader: sorted, each on one line, and with a slash after a folder's."""
    with os.scandir(folder) as entries:
        names = (entry.name + ("/" if entry.is_dir(follow_symlinks=False) else "") for entry in entries)
        return sorted(verbatim(name, but_for="\t") for name in names)
