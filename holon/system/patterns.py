"""The files that a pattern matches, and the folders in which a change could alter that."""

import os
import stat
from itertools import islice
from pathlib import Path

MOST_MATCHES = 10_000
MOST_FOLDERS = 200


def matches(pattern: str) -> dict[str, os.stat_result] | None:
    """Regular files, hidden ones only if the pattern asks for them. None if there are too many."""
    from glob import iglob

    paths = list(islice(iglob(pattern, recursive=True), MOST_MATCHES + 1))
    if len(paths) > MOST_MATCHES:
        return None
    found = {}
    for path in sorted(paths):
        try:
            if stat.S_ISREG((status := os.stat(path)).st_mode):
                found[path] = status
        except OSError:
            continue
    return found


def folders_behind(pattern: str) -> list[Path]:
    """Those that hold the files, and those in which such a folder may yet be made."""
    from glob import has_magic, iglob

    folders: list[str] = []
    part = pattern if pattern.endswith("/**") else os.path.dirname(pattern)
    while True:
        found = list(islice(iglob(os.path.join(part, ""), recursive=True), MOST_FOLDERS))
        folders += found
        if (found and not has_magic(part)) or part == os.path.dirname(part):
            return list(dict.fromkeys(map(Path, folders)))[:MOST_FOLDERS]
        part = os.path.dirname(part)
