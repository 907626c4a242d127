"""Installing templates into the home, and keeping them in step with their source. Nothing in one is ever run here."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from holon.core.actors import Actor
from holon.core.errors import HolonError, InvalidError
from holon.core.names import check_name, is_name
from holon.home import config, skeleton, templates
from holon.home.layout import Home, scan
from holon.system import durable, git

CLONE_SECONDS = 600


class Origin(msgspec.Struct):
    source: str
    folder: str  # within the source
    files: dict[str, str] = {}  # each file's digest as it last came from the source


class TemplateInfo(msgspec.Struct):
    id: str
    source: str
    path: Path


class Synced(msgspec.Struct):
    id: str
    updated: list[str]
    kept: list[str]  # files that were changed both here and in the source


def listing(home: Home) -> list[TemplateInfo]:
    return [TemplateInfo(name, _described(home, path), path) for name, path in templates.available(home).items()]


def install(actor: Actor, home: Home, source: str, name: str | None) -> list[str]:
    """A source is one template, or a folder of them, at its top or in templates/."""
    actor.require_operator("install a template")
    if re.match(r"https?://[^/]*@", source):
        remedy = "use git's credential helper"
        raise InvalidError(f"the URL holds a credential, and would be kept in a tracked file; {remedy}")
    source = os.path.abspath(source) if os.path.isdir(source) else source
    with _fetched(source) as root:
        found = _templates_in(root, name or Path(source.rstrip("/").rpartition(":")[2]).name.removesuffix(".git"), name)
        for new_name, folder in found.items():
            if (home.templates / check_name("a template", new_name)).exists():
                raise HolonError(f"template {new_name!r} is installed already; use `holon template sync`, or --name")
            config.read_agent_config(folder)
        skeleton.set_up_home(home)
        for new_name, folder in found.items():
            _update(home.templates / new_name, folder, Origin(source, str(folder.relative_to(root))))
    return list(found)


def sync(actor: Actor, home: Home, name: str | None) -> list[Synced]:
    actor.require_operator("sync a template")
    paths = [_installed(home, name)] if name else [Path(entry.path) for entry in scan(home.templates)]
    results = []
    for path in sorted(paths):
        if origin := _origin(path):
            with _fetched(origin.source) as root:
                folder = root / origin.folder
                if not (_is_template(folder) and folder.resolve().is_relative_to(root.resolve())):
                    remedy = "remove it, or keep it as it is"
                    raise HolonError(f"template {path.name!r} is no longer in {origin.source}; {remedy}")
                results.append(_update(path, folder, origin))
        elif name:
            raise HolonError(f"template {name!r} was made by hand, and has no source to sync with")
    return results


def remove(actor: Actor, home: Home, name: str) -> None:
    actor.require_operator("remove a template")
    path = _installed(home, name)
    if path.is_symlink():
        path.unlink()
    else:
        shutil.rmtree(path)


def _installed(home: Home, name: str) -> Path:
    if (path := templates.find(home, name)).parent != home.templates:
        raise HolonError(f"template {name!r} is built in; install one of that name to replace it")
    return path


@contextmanager
def _fetched(source: str) -> Iterator[Path]:
    if os.path.isdir(source):
        yield Path(source)
        return
    if not re.match(r"(https?|ssh|git|file)://|[\w.-]+@[\w.-]+:", source):
        raise HolonError(f"{source!r} is neither a directory nor a git URL; give one")
    with TemporaryDirectory() as scratch:
        options = ("--quiet", "--depth=1", "--template=")
        git.run(Path(scratch), "clone", *options, "--", source, "clone", seconds=CLONE_SECONDS)
        yield Path(scratch, "clone")


def _is_template(folder: Path) -> bool:
    return (folder / "AGENTS.md").is_file() or (folder / "agent.toml").is_file()


def _templates_in(root: Path, own_name: str, wanted: str | None) -> dict[str, Path]:
    for parent in (root / "templates", root):
        folders = [Path(entry.path) for entry in scan(parent) if is_name(entry.name) and not entry.is_symlink()]
        found = {folder.name: folder for folder in sorted(folders) if _is_template(folder)}
        if found and not parent.is_symlink() and not (parent == root and _is_template(root)):
            if wanted and wanted not in found:
                raise HolonError(f"the source has no template {wanted!r}; choose one of {', '.join(found)}")
            return {wanted: found[wanted]} if wanted else found
    if not _is_template(root):
        raise HolonError("the source holds no template; one has an AGENTS.md or an agent.toml")
    return {own_name: root}


def _update(target: Path, folder: Path, origin: Origin) -> Synced:
    """Take what the source has changed, except in files that have been changed here too."""
    theirs = {str(relative): _digest(folder / relative) for relative in templates.files_of(folder)}
    updated, kept = [], []
    for relative in sorted(theirs.keys() | origin.files.keys()):
        path, new, old = target / relative, theirs.get(relative, ""), origin.files.get(relative, "")
        if new == old or _digest(path) == new or not path.resolve().is_relative_to(target.resolve()):
            continue
        if _digest(path) != old:
            kept.append(relative)
            theirs[relative] = old
            continue
        if new:
            templates.copy(folder / relative, path)
        else:
            durable.remove(path)
        updated.append(relative)
    origin.files = {relative: digest for relative, digest in sorted(theirs.items()) if digest}
    durable.write(target / templates.ORIGIN, msgspec.json.format(msgspec.json.encode(origin)) + b"\n")
    return Synced(target.name, updated, kept)


def _digest(path: Path) -> str:
    if not path.is_file():
        return ""
    digest = sha256(path.read_bytes()).hexdigest()[:20]
    return f"{digest}x" if os.access(path, os.X_OK) else digest


def _origin(path: Path) -> Origin | None:
    try:
        return msgspec.json.decode((path / templates.ORIGIN).read_bytes(), type=Origin)
    except (OSError, msgspec.MsgspecError):
        return None


def _described(home: Home, path: Path) -> str:
    if path.parent != home.templates:
        return "built in"
    return origin.source if (origin := _origin(path)) else "made by hand"
