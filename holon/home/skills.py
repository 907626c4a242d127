"""Skills, in the Agent Skills format: a folder with a SKILL.md, whose front matter says when it is of use."""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Literal, NamedTuple

from holon.core.errors import InvalidError
from holon.core.text import decode
from holon.home import documents
from holon.home.documents import Problem
from holon.home.layout import ORIGIN

FILE = "SKILL.md"
IN_A_PROJECT = (".agents/skills", ".claude/skills")
DEEPEST = 4  # folders down to a skill, its categories included
MOST_FOLDERS = 2000  # that one search looks into
USUAL_HEAD = 8192  # bytes, which hold nearly any front matter
_NEVER_SEARCHED = (".git", "node_modules", "__pycache__")

Scope = Literal["agent", "project", "home", "user"]
Opener = Callable[[Path], AbstractContextManager[Path]]


class Skill(NamedTuple):
    name: str
    path: Path  # of its SKILL.md
    description: str
    scope: Scope
    is_for_the_model: bool = True


def users_folder() -> Path:
    return Path(os.path.expanduser("~/.agents/skills"))


def files_under(folder: Path, *, in_a_source: bool = False, depth: int = DEEPEST) -> list[Path]:
    """The SKILL.md of each skill in it, by path. For a folder that holds no skill, the SKILL.md that it lacks.

    In a source to install from, links are not followed, and hidden folders such as .curated/ are categories.
    """
    searched = 0

    def search(parent: Path, levels: int) -> Iterator[Path]:
        nonlocal searched
        for entry in _entries(parent):
            is_skipped = entry.is_symlink() if in_a_source else entry.name.startswith(".")
            if is_skipped or entry.name in _NEVER_SEARCHED or searched >= MOST_FOLDERS or not os.path.isdir(entry):
                continue
            searched += 1
            if file := file_in(path := Path(entry.path)):
                yield file
            elif not (entry.is_symlink() and parent.resolve().is_relative_to(path.resolve())):  # a link back up
                inside = list(search(path, levels - 1)) if levels > 1 else []
                yield from [file for file in inside if os.path.lexists(file)] or [path / FILE]

    return list(search(folder, depth))


def file_in(folder: Path) -> Path | None:
    """Its SKILL.md, in whichever case the name is written."""
    if os.path.lexists(folder / FILE):
        return folder / FILE
    return next((Path(entry.path) for entry in _entries(folder) if entry.name.lower() == FILE.lower()), None)


def read(path: Path, scope: Scope, opener: Opener = nullcontext) -> Skill | Problem:
    from holon.home import skill_text

    if not str(path).isprintable():
        return Problem(path, 1, "the path holds a character that cannot be shown to a model; rename the folder")
    try:
        with opener(path) as handle:
            block = skill_text.block_in(_head(handle, USUAL_HEAD))
            block = block or skill_text.block_in(_head(handle, documents.LARGEST))
        front = skill_text.parse(block or "")
    except InvalidError as error:
        return Problem(path, 1, str(error))
    except FileNotFoundError:
        return Problem(path, 1, "there is no such file; write it, or remove the folder")
    except OSError as error:
        return Problem(path, 1, f"{error.strerror}; make it a file that you can read")
    name = path.parent.name  # which an installed skill keeps, since `install --name` may have chosen it
    if front.name not in ("", name) and not os.path.exists(path.with_name(ORIGIN)):
        name = front.name
    return Skill(name, path, front.description, scope, front.is_for_the_model)


def by_name(folder: Path) -> dict[str, Path]:
    """The folder of each skill in it, broken or not, by the skill's name and by that folder's."""
    files = files_under(folder)
    named = {skill.name: file.parent for file in files if isinstance(skill := read(file, "home"), Skill)}
    return named | {file.parent.name: file.parent for file in files}


def problems_in(folder: Path) -> list[Problem]:
    results = (read(path, "home") for path in files_under(folder))
    return [result for result in results if isinstance(result, Problem)]


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    """A folder that is somebody else's, or a loop of links, must not stop a turn."""
    try:
        with os.scandir(folder) as entries:
            return sorted(entries, key=lambda entry: entry.name)
    except OSError:
        return []


def _head(path: Path, size: int) -> str:
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    try:
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            raise InvalidError("this is not a regular file; replace it with one")
        return decode(os.read(descriptor, size))
    finally:
        os.close(descriptor)
