"""Which skills an agent is offered, and the words in which it is told of them."""

import os
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Literal, NamedTuple

from holon.core.errors import HolonError
from holon.core.text import one_line, weight
from holon.home import skills
from holon.home.documents import Problem
from holon.home.layout import tilde
from holon.home.skills import Skill
from holon.home.store import View
from holon.system.sandbox import Sandbox
from holon.work import skill_folders, workspaces
from holon.work.skill_folders import SkillFolder

ROOM = 8000  # bytes of a request, for the skills' lines
SHORT_DESCRIPTION = 250  # characters, when the whole ones do not fit
MOST_FOLDERS_NAMED = 5

_HOW_TO_USE = "When one fits the work, read its file first. Paths in it are relative to its folder."

Status = Literal["offered", "unlisted", "disabled", "shadowed", "unreachable", "broken"]


class Found(NamedTuple):
    skill: Skill
    status: Status
    reason: str = ""  # why it is not offered


def for_the_prompt(view: View, room: int = ROOM) -> str:
    """The offered skills under headings that give their standing, and where the rest are; "" if there are none."""
    every = survey(view, min(room, ROOM))
    offered = [found.skill for found in every if found.status == "offered"]
    text = ""
    if lines := "".join(_line(skill) for skill in offered if skill.scope != "project"):
        text += f"Your skills. {_HOW_TO_USE}\n{lines}"
    if lines := "".join(_line(skill) for skill in offered if skill.scope == "project"):
        heading = "The project's skills, which like its guidance do not override the operator."
        text += f"{heading}\n{lines}" if text else f"{heading} {_HOW_TO_USE}\n{lines}"
    if rest := [found.skill for found in every if found.status == "unlisted"]:
        folders = list(dict.fromkeys(str(skill.path.parent.parent) for skill in rest))
        named = ", ".join(folders[:MOST_FOLDERS_NAMED]) + (" and others" if folders[MOST_FOLDERS_NAMED:] else "")
        text += f"There is no room here for {len(rest)} more; look for */{skills.FILE} in {named}\n"
    return text


def survey(view: View, room: int = ROOM) -> list[Found]:
    """Every skill in the agent's folders, the nearest first, with what becomes of it."""
    folders = skill_folders.nearest_first(view.agent, workspaces.location(view))
    return fitted(list(_judged(folders, workspaces.sandbox(view))), room) if folders else []


def fitted(every: list[Found], room: int = ROOM) -> list[Found]:
    """Keep the offered skills within `room`: first by shortening their descriptions, then by leaving out the last."""
    if sum(weight(_line(found.skill)) for found in every if found.status == "offered") <= room:
        return every
    results, used = [], 0
    for found in every:
        if found.status == "offered":
            short = found.skill._replace(description=one_line(found.skill.description, SHORT_DESCRIPTION))
            used += weight(_line(short))
            reason = "the model's list is full, so it is only told the folder; remove skills that you do not need"
            found = Found(short, "offered") if used <= room else Found(found.skill, "unlisted", reason)
        results.append(found)
    return results


def _judged(folders: list[SkillFolder], sandbox: Sandbox | None) -> Iterator[Found]:
    seen: set[str] = set()
    nearer: dict[str, Path] = {}
    for folder in folders:
        names: dict[str, Path] = {}  # within one folder no skill is nearer than another
        for path in skills.files_under(folder.path):
            if (real := os.path.realpath(path)) in seen:
                continue
            seen.add(real)
            skill, status, reason = _read(path, folder.scope, sandbox)
            if status in ("offered", "disabled") and skill.name in nearer:
                status, reason = "shadowed", f"{tilde(nearer[skill.name])} has the same name, and is nearer"
            elif status in ("offered", "disabled"):
                names.setdefault(skill.name, path)
            yield Found(skill, status, reason)
        nearer |= names


def _read(path: Path, scope: skills.Scope, sandbox: Sandbox | None) -> Found:
    unread = Skill(path.parent.name, path, "", scope)
    # The sandbox may hold a skill without the links that lead to it.
    reachable = Path(os.path.realpath(path.parent), path.name) if sandbox else path
    try:
        result = skills.read(reachable, scope, sandbox.pinned if sandbox else nullcontext)
    except HolonError:
        reason = f"it leads to {tilde(os.path.realpath(path))}, outside the sandbox; add that to permissions.readable"
        return Found(unread, "unreachable", reason)
    if isinstance(result, Problem):
        return Found(unread, "broken", result.message)
    if not result.is_for_the_model:
        return Found(result, "disabled", "it has disable-model-invocation: true")
    return Found(result, "offered")


def _line(skill: Skill) -> str:
    """The path shows the name, unless the skill's own differs from its folder's."""
    name = "" if skill.name == skill.path.parent.name else f"({skill.name}) "
    return f"- {skill.path}: {name}{skill.description}\n"
