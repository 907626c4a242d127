"""A patch from git, by file and with line numbers."""

import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from holon.core.text import clip, storable

MOST_LINES = 3000  # in all
MOST_LINES_OF_A_FILE = 800
MOST_FILES = 200
LONGEST_LINE = 2000


class Line(NamedTuple):
    kind: Literal["added", "removed", "same", "hunk"]
    number: int | None  # in the new file, or if it is removed in the old
    text: str


@dataclass
class File:
    path: str
    remark: str = ""
    lines: list[Line] = field(default_factory=list)
    added: int = 0
    removed: int = 0
    left_out: int = 0  # lines


_REMARKS = {
    "new file": "new",
    "deleted file": "deleted",
    "new mode": "mode changed",
    "GIT binary patch": "binary",
}


def files_in(patch: str) -> list[File]:
    files, room = [], MOST_LINES
    for part in re.split(r"(?m)^diff --git ", storable(patch))[1 : MOST_FILES + 1]:
        files.append(_file(part.removesuffix("\n").split("\n"), min(room, MOST_LINES_OF_A_FILE)))
        room -= len(files[-1].lines)
    return files


def _file(lines: list[str], room: int) -> File:
    first_hunk = next((index for index, line in enumerate(lines) if line.startswith("@@ ")), len(lines))
    remarks = [word for start, word in _REMARKS.items() if any(line.startswith(start) for line in lines[1:first_hunk])]
    file, old, new = File(_path_in(lines[0]), ", ".join(remarks)), 0, 0
    for line in lines[first_hunk:]:
        text = clip(line[1:], LONGEST_LINE)
        if hunk := re.match(r"@@ -(\d+)\S* \+(\d+)", line):
            shown = Line("hunk", None, line)
            old, new = int(hunk[1]), int(hunk[2])
        elif line.startswith("+"):
            shown = Line("added", new, text)
            new += 1
            file.added += 1
        elif line.startswith("-"):
            shown = Line("removed", old, text)
            old += 1
            file.removed += 1
        elif line.startswith("\\"):  # no newline at the end
            shown = Line("hunk", None, text.strip())
        else:
            shown = Line("same", new, text)
            old += 1
            new += 1
        if len(file.lines) < room:
            file.lines.append(shown)
        else:
            file.left_out += 1
    return file


def _path_in(heading: str) -> str:
    """It is "a/PATH b/PATH", since a checkpoint knows no renames. Git quotes an odd path as C does."""
    path = heading[len(heading) // 2 + 1 :]
    if path.startswith('"'):
        path = path[1:-1].encode().decode("unicode_escape").encode("latin-1").decode(errors="replace")
    return path.removeprefix("b/")
