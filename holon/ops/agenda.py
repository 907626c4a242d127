"""When an agent next needs a wake."""

from datetime import datetime, timedelta

from holon.home import inbox
from holon.home.layout import Agent, scan
from holon.home.store import View
from holon.ops import callbacks, timers, waits


def due_at(view: View) -> datetime | None:
    ledger = view.ledger
    times = [task.inline_until for task in ledger.tasks.values() if task.inline_until and task.inline_until > view.now]
    if scan(inbox.arrivals(view.agent)):  # a file whose writer has not closed it
        times.append(view.now + timedelta(seconds=1))
    return min(filter(None, [*times, *_scheduled(view)]), default=None)


def _scheduled(view: View) -> list[datetime | None]:
    ledger = view.ledger
    if ledger.stopped:
        return []
    if ledger.parked:
        return [ledger.parked.until]
    return [
        ledger.turn.paused.retry_at if ledger.turn and ledger.turn.paused else None,
        *(timers.next_firing(view, name) for name in view.timers.records),
        *(spec.expires_at for spec in callbacks.active(view)),
        *(waits.recheck_time(waiting.wait) for waiting in waits.all_waits(view)),
    ]


def also_watched(view: View) -> list[str]:
    """Further files whose change calls for a wake: the items that others depend on, and children's."""
    needed = {other for item in view.items.records.values() if item.is_open for other in item.depends_on}
    children = [Agent(view.agent.home, name) for name in view.ledger.children]
    paths = [view.items.path(name) for name in sorted(needed)]
    paths += [child.work_items / f"{child.name}.toml" for child in children]
    return list(map(str, paths))
