"""Installing templates into the home, and keeping them in step with their source. Nothing in one is ever run here."""

from pathlib import Path

import msgspec

from holon.admin import sources
from holon.admin.sources import Synced
from holon.core.actors import Actor
from holon.core.errors import HolonError
from holon.core.names import check_name, is_name
from holon.home import config, origins, skeleton, templates
from holon.home.layout import Home, scan
from holon.home.origins import Origin


def _is_template(folder: Path) -> bool:
    return (folder / "AGENTS.md").is_file() or (folder / "agent.toml").is_file()


TEMPLATE = sources.Kind("template", _is_template, templates.files_of)


class TemplateInfo(msgspec.Struct):
    id: str
    source: str
    path: Path


def listing(home: Home) -> list[TemplateInfo]:
    return [TemplateInfo(name, _described(home, path), path) for name, path in templates.available(home).items()]


def install(actor: Actor, home: Home, source: str, name: str | None) -> list[str]:
    """A source is one template, or a folder of them, at its top or in templates/."""
    actor.require_operator("install a template")
    source = sources.as_recorded(source)
    with sources.fetched(source) as root:
        found = _templates_in(root, name or sources.name_of(source), name)
        for new_name, folder in found.items():
            sources.require_free(TEMPLATE, home.templates / check_name("a template", new_name))
            config.read_agent_config(folder)  # to refuse a broken one before any is installed
        skeleton.set_up_home(home)
        for new_name, folder in found.items():
            origin = Origin(source, str(folder.relative_to(root)))
            sources.install(TEMPLATE, home, home.templates / new_name, folder, origin)
    return list(found)


def sync(actor: Actor, home: Home, name: str | None) -> list[Synced]:
    actor.require_operator("sync a template")
    paths = [_installed(home, name)] if name else [Path(entry.path) for entry in scan(home.templates)]
    return sources.sync(TEMPLATE, home, paths, is_named=bool(name))


def remove(actor: Actor, home: Home, name: str) -> None:
    actor.require_operator("remove a template")
    sources.remove(home, _installed(home, name))


def _installed(home: Home, name: str) -> Path:
    if (path := templates.find(home, name)).parent != home.templates:
        raise HolonError(f"template {name!r} is built in; install one of that name to replace it")
    return path


def _templates_in(root: Path, own_name: str, wanted: str | None) -> dict[str, Path]:
    for parent in (root / "templates", root):
        folders = [Path(entry.path) for entry in scan(parent) if is_name(entry.name) and not entry.is_symlink()]
        found = {folder.name: folder for folder in sorted(folders) if _is_template(folder)}
        if found and not parent.is_symlink() and not (parent == root and _is_template(root)):
            return sources.chosen(TEMPLATE, found, wanted)
    if not _is_template(root):
        raise HolonError("the source holds no template; one has an AGENTS.md or an agent.toml")
    return {own_name: root}


def _described(home: Home, path: Path) -> str:
    if path.parent != home.templates:
        return "built in"
    return origin.source if (origin := origins.read(path)) else "made by hand"
