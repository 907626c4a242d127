"""When an agent next needs a wake."""

from datetime import datetime, timedelta

from holon.home import clock, inbox, rest
from holon.home.layout import Agent, scan
from holon.home.store import View
from holon.ops import callbacks, tasks, timers, waits
from holon.tasks.control import Keeper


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


def rest_note(view: View, fingerprint: int) -> rest.Rest:
    watched = [name for name, task in view.ledger.tasks.items() if not tasks.is_spoken_for(view, task)]
    return rest.Rest(fingerprint, due_at(view), watched, view.ledger.children)


def resting(agent: Agent) -> rest.Rest | None:
    """The last wake's note if it still holds; None if the agent needs a wake. This parses no document."""
    note = rest.read(agent)
    if note is None or scan(agent.inbox) or (note.due_at and note.due_at <= clock.now()):
        return None
    if not all(Keeper(agent, name).standing().is_running for name in note.tasks):
        return None
    return note if note.fingerprint == rest.fingerprint(agent, note.children) else None
