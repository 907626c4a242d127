"""Installing skills into the home, where all agents share them, or into one agent."""

import os
from collections.abc import Iterator
from pathlib import Path

from holon.admin import sources
from holon.admin.sources import Synced
from holon.core.actors import Actor
from holon.core.errors import HolonError, not_found
from holon.core.names import check_name, is_name
from holon.home import origins, skeleton, skills, templates
from holon.home.documents import Problem
from holon.home.layout import Agent, Home
from holon.home.origins import Origin

_NEVER_COPIED = (".git", "__pycache__")


def _is_skill(folder: Path) -> bool:
    return (file := skills.file_in(folder)) is not None and not file.is_symlink()


def _files_of(folder: Path) -> Iterator[Path]:
    files = templates.plain_files(folder, _NEVER_COPIED)
    return (path for path in files if not set(path.parts).intersection(_NEVER_COPIED))


SKILL = sources.Kind("skill", _is_skill, _files_of)


def install(actor: Actor, owner: Home | Agent, source: str, name: str | None) -> list[str]:
    """A source is one skill, or a folder of them. What has come from it before is passed over, if there is more."""
    actor.require_operator("install a skill")
    source = sources.as_recorded(source)
    with sources.fetched(source) as root:
        if _is_skill(root):
            found = {name or _name_of(root, sources.name_of(source)): root}
        else:
            found = sources.chosen(SKILL, _skills_in(root), name)
        new = {name: folder for name, folder in found.items() if not _came_from(source, owner.skills / name)} or found
        for new_name, folder in new.items():
            sources.require_free(SKILL, owner.skills / check_name("a skill", new_name), _option_for(owner))
            if isinstance(result := _read(folder), Problem):
                others = ", or choose another skill with --name" if len(new) > 1 else ""
                raise HolonError(f"{result.path.relative_to(root)} in the source: {result.message}{others}")
        skeleton.set_up_home(home := _home_of(owner))
        for new_name, folder in new.items():
            sources.install(SKILL, home, owner.skills / new_name, folder, Origin(source, str(folder.relative_to(root))))
    return list(new)


def sync(actor: Actor, owner: Home | Agent, name: str | None) -> list[Synced]:
    actor.require_operator("sync a skill")
    paths = [_find(owner, name)] if name else [file.parent for file in skills.files_under(owner.skills)]
    return sources.sync(SKILL, _home_of(owner), paths, is_named=bool(name))


def remove(actor: Actor, owner: Home | Agent, name: str) -> None:
    actor.require_operator("remove a skill")
    folder = _find(owner, name)
    for category in folder.parents:
        if category.parent.is_relative_to(owner.skills) and category.is_symlink():
            raise HolonError(f"skill {name!r} is in a linked folder, whose files are not Holon's; remove {category}")
    sources.remove(_home_of(owner), folder)


def _find(owner: Home | Agent, name: str) -> Path:
    if name in (known := skills.by_name(owner.skills)):
        return known[name]
    home = _home_of(owner)
    owners: list[Home | Agent] = [home, *home.all_agents()]
    if other := next((other for other in owners if name in skills.by_name(other.skills)), None):
        remedy = f"add{_option_for(other)}" if isinstance(other, Agent) else "leave out --agent"
        raise HolonError(f"skill {name!r} is in {_in_words(other)}, not in {_in_words(owner)}; {remedy}")
    raise not_found(f"skill in {_in_words(owner)} named", name, known, "`holon skill list` shows where each one is")


def _skills_in(root: Path) -> dict[str, Path]:
    """By name. Sources often keep a copy of each skill for each tool, and then the first counts."""
    usual, *for_tools = (_folders_in(root, name) for name in ("skills", *skills.IN_A_PROJECT))
    # Beside the usual places, a skill deep in the source is more likely a test's than one to install.
    groups = [usual or _folders_in(root, ".", depth=1 if any(for_tools) else skills.DEEPEST), *for_tools]
    found: dict[str, Path] = {}
    for folders in groups:
        names: dict[str, Path] = {}
        for folder in folders:
            name = _name_of(folder, folder.name)
            names[f"{folder.parent.name.lstrip('.')}-{folder.name}" if name in names else name] = folder
        found = names | found
    if not found:
        raise HolonError(f"the source holds no skill; one is a folder with a {skills.FILE}, and links are not followed")
    return dict(sorted(found.items()))


def _folders_in(root: Path, relative: str, depth: int = skills.DEEPEST) -> list[Path]:
    parent = root / relative
    if Path(os.path.realpath(parent)) != root.resolve() / relative:
        return []
    if parent != root and _is_skill(parent):
        return [parent]
    return [file.parent for file in skills.files_under(parent, in_a_source=True, depth=depth) if _is_skill(file.parent)]


def _read(folder: Path) -> skills.Skill | Problem:
    return skills.read(skills.file_in(folder) or folder / skills.FILE, "home")


def _name_of(folder: Path, otherwise: str) -> str:
    skill = _read(folder)
    if isinstance(skill, Problem) or skill.name == folder.name or not is_name(skill.name):
        return otherwise
    return skill.name


def _came_from(source: str, target: Path) -> bool:
    return (origin := origins.read(target)) is not None and origin.source == source


def _home_of(owner: Home | Agent) -> Home:
    return owner.home if isinstance(owner, Agent) else owner


def _option_for(owner: Home | Agent) -> str:
    return f" --agent {owner.name}" if isinstance(owner, Agent) else ""


def _in_words(owner: Home | Agent) -> str:
    return f"agent {owner.name!r}" if isinstance(owner, Agent) else "the home"
