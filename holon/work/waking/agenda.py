"""What an agent has before it: work now, a time to wake at, and tasks whose end is awaited."""

from datetime import datetime, timedelta

from holon.core.ledger.tasks import Task
from holon.home import inbox
from holon.home.layout import scan
from holon.home.store import View
from holon.work import callbacks, firings, hooks, tasks, timers, turns, waits
from holon.work.waits import polling
from holon.work.waking.note import Agenda

UNCLOSED_FILE_PATIENCE = timedelta(seconds=1)


def agenda_of(view: View) -> Agenda:
    awaited = {
        name: task
        for name, task in view.ledger.tasks.items()
        if not (tasks.is_spoken_for(view, task) or _is_set_aside(view, task))
    }
    return Agenda(
        has_work=can_take_turn(view) or bool(view.ledger.effects.unapplied),
        due_at=min(filter(None, [*_due_even_if_halted(view), *_due(view)]), default=None),
        tasks=[name for name, task in awaited.items() if task.role.is_the_agents],
        chores=[name for name, task in awaited.items() if not task.role.is_the_agents],
        retry_at=hooks.next_try(view),
    )


def _is_set_aside(view: View, task: Task) -> bool:
    """A check whose result has to wait for a change in the files or the journal, which is itself a cause for a wake."""
    if task.is_stopping:
        return False
    if task.spec.role == "until":
        return view.ledger.control.is_halted or task.spec.work_item in view.items.unreadable
    return task.spec.role == "check" and task.spec.summary in view.timers.unreadable


def can_take_turn(view: View) -> bool:
    """Whether there is a turn to go on with, or a cause for a new one."""
    if view.ledger.control.is_halted:
        return False
    if turn := view.ledger.turn:
        return turn.retry_at is None or turn.retry_at <= view.now
    return bool(turns.unread(view) or turns.runnable(view))


def _due_even_if_halted(view: View) -> list[datetime]:
    deadlines = (task.inline_until for task in view.ledger.tasks.values())
    times = [deadline for deadline in deadlines if deadline and deadline > view.now]
    if scan(inbox.arrivals(view.agent)):  # a file whose writer has not closed it
        times.append(view.now + UNCLOSED_FILE_PATIENCE)
    return times


def _due(view: View) -> list[datetime | None]:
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
        *(polling.next_try(view, waiting) for waiting in waits.all_waits(view)),
        firings.next_look_at_files(view),
    ]
