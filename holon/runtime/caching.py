"""Fitting the history to the provider's cache, whose reads are cheap and whose lifetime is short."""

import os
import zlib
from datetime import timedelta

from holon.core.ledger.turn import Turn
from holon.home.store import View
from holon.providers.base import Caching
from holon.work import routines, timers, turns, waits

BREAK = timedelta(hours=1)  # after this long, the details of earlier work are rarely needed
TASK_PAUSE = timedelta(minutes=15)  # a guess at a command that is left to run
LATE_REPLY = timedelta(minutes=10)  # one shorter pause is no rhythm yet
MOST_AFTER_A_BREAK = 16_000  # tokens
MOST_AFTER_A_LAPSE = 80_000


def plan(view: View) -> Caching:
    place = f"{os.uname().nodename} {view.agent.path}"
    return Caching(f"holon-{zlib.crc32(os.fsencode(place)):08x}", _likely_pause(view), _lasting(view))


def most_worth_sending(view: View, turn: Turn) -> int | None:
    """In tokens, if the history has gone stale by the start of this turn."""
    rhythm = view.ledger.rhythm
    if turn.given.is_in_history or turn.step.seq or rhythm.asked_at is None:
        return None
    is_left_alone = rhythm.operator_spoke_at is None or view.now - rhythm.operator_spoke_at > BREAK
    # Frequent firings would keep a long history in the cache, and pay for it, for good.
    if view.now - rhythm.asked_at > BREAK or (is_left_alone and _is_recurring(view, turn)):
        return MOST_AFTER_A_BREAK
    # Prompts that come at intervals, as from cron, would do the same.
    is_under_way = turn.work_item or any(message.origin == "task" for message in turns.unread(view))
    lifetime = rhythm.lifetime if is_under_way else min(rhythm.lifetime, LATE_REPLY)
    return MOST_AFTER_A_LAPSE if view.now - rhythm.asked_at > lifetime else None


def _is_recurring(view: View, turn: Turn) -> bool:
    causes = [message for message in turns.deliverable(view) if not message.quiet]
    is_from_outside = all(message.origin in ("callback", "external") for message in causes) and not turn.work_item
    is_timed = all(message.origin == "timer" for message in causes) or routines.named_by(view, causes)
    return is_from_outside or bool(is_timed and not _has_just_worked_on(view, turn.work_item))


def _has_just_worked_on(view: View, work_item: str) -> bool:
    effort, worked_at = view.ledger.items.efforts.get(work_item), view.ledger.rhythm.worked_at
    return bool(effort and worked_at and worked_at >= max(effort.started_at, view.now - BREAK))


def _likely_pause(view: View) -> timedelta:
    """Until the next wake that is planned for the coming hour; or else as long as the last pause was."""
    if any(task.is_reported for task in view.ledger.tasks.values()):
        return TASK_PAUSE
    times = [timers.next_firing(view, name) for name, timer in view.timers.records.items() if not timer.check]
    times += [waiting.recheck_at for waiting in waits.all_waits(view)]
    planned = min((time - view.now for time in times if time), default=None)
    rhythm = view.ledger.rhythm
    last = rhythm.pause if rhythm.pause >= LATE_REPLY else min(rhythm.pause, rhythm.earlier_pause)
    return planned if planned is not None and (planned < BREAK or last > BREAK or not last) else last


def _lasting(view: View) -> tuple[int, ...]:
    """A round of recurring work may leave the history, or put out the round before it."""
    ledger, name = view.ledger, routines.of_open_turn(view)
    if not (name and ledger.turn):
        return ()
    starts = [ledger.turn.id]
    if (earlier := ledger.routines.rounds.get(name)) and not earlier.is_buried:
        starts = [earlier.first, *(starts if earlier.has_lasted else [])]
    return tuple(sorted({sum(entry.seq < start for entry in ledger.history) for start in starts}))
