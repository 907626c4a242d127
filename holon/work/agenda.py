"""When an agent next needs a wake."""

from datetime import datetime, timedelta

from holon.home import config, documents, inbox
from holon.home.layout import Agent, scan
from holon.home.store import View
from holon.work import callbacks, timers, waits


def due_at(view: View) -> datetime | None:
    ledger = view.ledger
    times = [task.inline_until for task in ledger.tasks.values() if task.inline_until and task.inline_until > view.now]
    if scan(inbox.arrivals(view.agent)):  # a file whose writer has not closed it
        times.append(view.now + timedelta(seconds=1))
    return min(filter(None, [*times, *_scheduled(view)]), default=None)


def _scheduled(view: View) -> list[datetime | None]:
    ledger = view.ledger
    if ledger.control.stopped:
        return []
    if ledger.control.parked:
        return [ledger.control.parked.until]
    return [
        ledger.turn.retry_at if ledger.turn else None,
        *(timers.next_firing(view, name) for name in view.timers.records),
        *(spec.expires_at for spec in callbacks.active(view)),
        *(waiting.recheck_at for waiting in waits.all_waits(view)),
    ]


def also_watched(view: View) -> list[str]:
    """Further files that bear on the agent, from agents/ on: its dependencies, its children's items, its parent's."""
    agent, items = view.agent, view.items
    needed = {other for item in items.records.values() if item.is_open for other in item.depends_on}
    known = sorted(name for name in needed & items.files.keys() if items.files[name].isprintable())
    paths = [path for name in known for path in (items.path(name), agent.brief(name))]
    for child in (Agent(agent.home, name) for name in view.ledger.tasks_in_role("child")):
        paths += [child.work_items / f"{child.name}{suffix}" for suffix in documents.SUFFIXES]
    if view.settings.agent.parent:
        paths += [ancestor.config for ancestor in config.lineage(agent)[1:]]
    return [str(path.relative_to(agent.home.agents)) for path in paths]
