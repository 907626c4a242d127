"""WorkItems: what each file says, and how the item stands."""

from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

from msgspec.structs import asdict

from holon.core.briefs import verified_in
from holon.core.checks import Setter
from holon.core.items import Readiness, ReadinessStatus, WorkItem, in_order
from holon.home.store import View
from holon.views.base import Info
from holon.work.backlog import backlog_of


class ItemInfo(Info, kw_only=True):
    inlined = "file"

    id: str
    file: WorkItem
    verify: str  # the one in force, which may be the agent's default
    verify_set_by: Setter | None
    verified: bool | None  # None if it has no check
    readiness: ReadinessStatus
    reason: str
    current: bool
    started_at: datetime | None
    path: Path

    @property
    def steps_done(self) -> int:
        return sum(step.state == "completed" for step in self.file.todo_list)


class ItemWithBrief(ItemInfo, kw_only=True):
    brief: str | None
    undone_by: str | None


def all_items(view: View, *, finished_too: bool = True) -> list[ItemInfo]:
    """In working order."""
    backlog = backlog_of(view)
    if finished_too:
        view.items.fetch_all()
    names = in_order(view.items.records) if finished_too else backlog
    return [_info(view, name, backlog) for name in names]


def one_item(view: View, name: str) -> ItemWithBrief:
    info, undo = _info(view, name, backlog_of(view)), view.ledger.checkpoints.undo_of(name)
    return ItemWithBrief(**asdict(info), brief=view.items.brief(name), undone_by=undo)


def is_verified(view: View, name: str) -> bool | None:
    """Whether the item was completed by passing its check; None if it has no check."""
    item = view.items.records[name]
    if item.is_open:
        return False if item.check(view.settings.agent.verify) else None
    stated = verified_in(view.items.brief(name) or "")
    return False if stated is None and item.verify else stated


def _info(view: View, name: str, backlog: Mapping[str, Readiness]) -> ItemInfo:
    readiness, effort = backlog.get(name, Readiness("finished")), view.ledger.items.efforts.get(name)
    item = view.items.records[name]
    check = item.check(view.settings.agent.verify if item.is_open else "")
    return ItemInfo(
        id=name,
        file=item,
        verify=check.command if check else "",
        verify_set_by=check.set_by if check else None,
        verified=is_verified(view, name),
        readiness=readiness.status,
        reason=readiness.reason,
        current=name == view.ledger.current,
        started_at=effort.started_at if effort else None,
        path=view.items.path(name),
    )
