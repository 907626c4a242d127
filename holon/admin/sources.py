"""Copying folders from a directory or a git URL, and keeping them in step with it. Nothing in one is ever run here."""

import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from hashlib import sha256
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import msgspec

from holon.core.errors import HolonError, InvalidError
from holon.core.text import storable
from holon.home import origins, templates
from holon.home.layout import Home
from holon.home.origins import Origin
from holon.system import durable, git

CLONE_SECONDS = 600
MOST_FILES = 10_000  # of one template or skill
LARGEST_FILE = 32 * 2**20


class Kind(NamedTuple):
    """What is installed: templates, or skills."""

    noun: str
    is_one: Callable[[Path], bool]
    files_of: Callable[[Path], Iterable[Path]]


class Synced(msgspec.Struct):
    id: str
    updated: list[str]
    kept: list[str]  # files that were changed both here and in the source


def as_recorded(source: str) -> str:
    if re.match(r"https?://[^/]*@", source):
        remedy = "use git's credential helper"
        raise InvalidError(f"the URL holds a credential, and would be kept in a tracked file; {remedy}")
    return os.path.abspath(source) if os.path.isdir(source) else source


def name_of(source: str) -> str:
    return Path(source.rstrip("/").rpartition(":")[2]).name.removesuffix(".git")


@contextmanager
def fetched(source: str) -> Iterator[Path]:
    if os.path.isdir(source):
        yield Path(source)
        return
    if not re.match(r"(https?|ssh|git|file)://|[\w.-]+@[\w.-]+:", source):
        raise HolonError(f"{source!r} is neither a directory nor a git URL; give one")
    with TemporaryDirectory() as scratch:
        options = ("--quiet", "--depth=1", "--template=")
        git.run(Path(scratch), "clone", *options, "--", source, "clone", seconds=CLONE_SECONDS)
        yield Path(scratch, "clone")


def chosen(kind: Kind, found: dict[str, Path], wanted: str | None) -> dict[str, Path]:
    if wanted and wanted not in found:
        raise HolonError(f"the source has no {kind.noun} {wanted!r}; choose one of {', '.join(found)}")
    return {wanted: found[wanted]} if wanted else found


def require_free(kind: Kind, target: Path, sync_options: str = "") -> None:
    if os.path.lexists(target):
        remedy = f"use `holon {kind.noun} sync{sync_options}`, or --name"
        raise HolonError(f"{kind.noun} {target.name!r} is installed already; {remedy}")


def install(kind: Kind, home: Home, target: Path, folder: Path, origin: Origin) -> None:
    """Under a hidden name first, so that a crash leaves all of it or none."""
    draft = target.with_name(".installing")
    with home.lock("install"):
        require_free(kind, target)
        shutil.rmtree(draft, ignore_errors=True)
        try:
            _update(kind, draft, folder, origin)
            draft.rename(target)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        durable.sync_folder(target.parent)


def sync(kind: Kind, home: Home, paths: Iterable[Path], *, is_named: bool) -> list[Synced]:
    results = []
    with ExitStack() as stack:
        roots: dict[str, Path] = {}  # many may have come from one source
        for path in sorted(paths):
            if origin := origins.read(path):
                if origin.source not in roots:
                    roots[origin.source] = stack.enter_context(fetched(origin.source))
                folder = (root := roots[origin.source]) / origin.folder
                if not (folder.resolve().is_relative_to(root.resolve()) and kind.is_one(folder)):
                    remedy = "remove it, or keep it as it is"
                    raise HolonError(f"{kind.noun} {path.name!r} is no longer in {origin.source}; {remedy}")
                with home.lock("install"):
                    results.append(_update(kind, path, folder, origin))
            elif is_named:
                raise HolonError(f"{kind.noun} {path.name!r} was made by hand, and has no source to sync with")
    return results


def remove(home: Home, path: Path) -> None:
    """Out of sight first, so that a crash leaves all of it or none. Of a link, only the link goes."""
    doomed = path.with_name(".removing")
    with home.lock("install"):
        if path.is_symlink():
            durable.remove(path)
            return
        durable.remove_tree(doomed)
        path.rename(doomed)
        durable.sync_folder(path.parent)
        durable.remove_tree(doomed)


def _update(kind: Kind, target: Path, folder: Path, origin: Origin) -> Synced:
    """Take what the source has changed, except in files that have been changed here too."""
    theirs = {str(relative): _digest(folder / relative) for relative in _files_within_limits(kind, folder)}
    if odd := [relative for relative in theirs if storable(relative) != relative]:
        raise HolonError(f"the name of {odd[0]!r} in the source is not UTF-8; rename the file")
    updated, kept = [], []
    # Removals come first, since a file may take the place of a folder.
    for relative in (*sorted(origin.files.keys() - theirs.keys()), *sorted(theirs)):
        path, new, old = target / relative, theirs.get(relative, ""), origin.files.get(relative, "")
        if new == old or _digest(path) == new or not path.resolve().is_relative_to(target.resolve()):
            continue
        if _digest(path) != old or _is_obstructed(target, relative):
            kept.append(relative)
            theirs[relative] = old
            continue
        if new:
            if path.is_dir():
                shutil.rmtree(path)  # nothing but empty folders is left of it
            templates.copy(folder / relative, path)
        else:
            durable.remove(path)
        updated.append(relative)
    origin.files = {relative: digest for relative, digest in sorted(theirs.items()) if digest}
    origins.write(target, origin)
    return Synced(target.name, sorted(updated), sorted(kept))


def _is_obstructed(target: Path, relative: str) -> bool:
    """Whether a file cannot go there: a file stands where a folder of its path should, or a folder with files does."""
    path = target / relative
    if path.is_dir():
        return path.is_symlink() or any(inner.is_symlink() or not inner.is_dir() for inner in path.rglob("*"))
    return any((target / folder).is_file() for folder in Path(relative).parents)


def _files_within_limits(kind: Kind, folder: Path) -> list[Path]:
    files = list(islice(kind.files_of(folder), MOST_FILES + 1))
    if len(files) > MOST_FILES:
        raise HolonError(f"the {kind.noun} has over {MOST_FILES:,} files; take what it does not need out of its folder")
    for relative in files:
        if (path := folder / relative).is_file() and path.stat().st_size > LARGEST_FILE:
            cause = f"{str(relative)!r} in the source is over {LARGEST_FILE >> 20} MiB"
            raise HolonError(f"{cause}; take it out of the {kind.noun}'s folder")
    return files


def _digest(path: Path) -> str:
    if not path.is_file():
        return ""
    digest = sha256(path.read_bytes()).hexdigest()[:20]
    return f"{digest}x" if os.access(path, os.X_OK) else digest
