"""The skills that an agent can find, and whether each is offered to it."""

from pathlib import Path

from holon.core.text import storable
from holon.home import origins
from holon.home.skills import Scope
from holon.home.store import View
from holon.views.base import Info
from holon.work import skills


class SkillInfo(Info, kw_only=True):
    id: str
    scope: Scope
    status: skills.Status
    reason: str | None  # why it is not offered
    description: str
    path: Path
    source: str | None  # what it was installed from


def all_skills(view: View) -> list[SkillInfo]:
    rows = []
    for skill, status, reason in skills.survey(view):
        origin = origins.read(skill.path.parent) if skill.scope in ("agent", "home") else None
        rows.append(
            SkillInfo(
                id=storable(skill.name),
                scope=skill.scope,
                status=status,
                reason=storable(reason) or None,
                description=skill.description,
                path=Path(storable(str(skill.path))),
                source=origin.source if origin else None,
            )
        )
    return rows
