"""The files that a pattern matches, and the folders in which a change could alter that.

`glob` would follow links in a circle, cannot be stopped in a large tree, and does not say where it has looked.
"""

import os
import stat
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

MOST_MATCHES = 10_000
MOST_ENTRIES = 100_000  # that are looked at
MOST_FOLDERS = 200  # that are watched


class Found(NamedTuple):
    files: dict[str, os.stat_result] | None  # None if there are too many
    folders: list[Path]


def search(pattern: str) -> Found:
    """For an absolute pattern. Hidden files match only a part that starts with a dot."""
    walk = _Walk()
    *parts, last = pattern.strip("/").split("/")
    places = ["/"]
    for part in [*parts, "**"] if last == "**" else parts:
        places = walk.below(places) if part == "**" else list(filter(os.path.isdir, walk.named(places, part)))
    paths = walk.named(places, "*" if last == "**" else last)
    if not _has_wildcard(last):  # a folder stands for the files in it
        paths += walk.named(list(filter(os.path.isdir, paths)), "*")
    files = {path: status for path in sorted(paths) if (status := _regular(path))}
    is_too_much = len(files) > MOST_MATCHES or walk.entries > MOST_ENTRIES
    return Found(None if is_too_much else files, [Path(folder) for folder in walk.folders][:MOST_FOLDERS])


class _Walk:
    def __init__(self) -> None:
        self.entries = 0
        self.folders: dict[str, None] = {}

    def named(self, places: list[str], part: str) -> list[str]:
        found = []
        for place in places:
            if not _has_wildcard(part) and os.path.isdir(path := os.path.join(place, part)):
                found.append(path)  # its parent need not be watched, or even be readable
                continue
            entries = (entry for entry in self._scan(place) if part[:1] == "." or entry.name[0] != ".")
            found += [entry.path for entry in entries if entry.name == part or fnmatchcase(entry.name, part)]
        return found

    def below(self, places: list[str]) -> list[str]:
        """With the places themselves, and not through links."""
        found = list(places)
        for place in found:  # which grows meanwhile
            entries = (entry for entry in self._scan(place) if entry.name[0] != ".")
            found += [entry.path for entry in entries if entry.is_dir(follow_symlinks=False)]
        return found

    def _scan(self, place: str) -> list[os.DirEntry[str]]:
        if self.entries > MOST_ENTRIES:
            return []
        self.folders[place] = None
        try:
            entries = list(os.scandir(place))
        except OSError:
            return []
        self.entries += len(entries)
        return entries


def _has_wildcard(part: str) -> bool:
    return "*" in part or "?" in part


def _regular(path: str) -> os.stat_result | None:
    try:
        return status if stat.S_ISREG((status := os.stat(path)).st_mode) else None
    except OSError:
        return None
