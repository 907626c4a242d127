"""Going on from the new time, when the clock turns out to have been ahead."""

from datetime import datetime

from msgspec.structs import replace

from holon.core.entries import ClockCorrected
from holon.core.timers import firings_key, upcoming
from holon.core.times import has_been_corrected
from holon.home.store import Change, View
from holon.work import messages, timers, waits
from holon.work.waits.kind import Waiting


def see_to(change: Change) -> None:
    """The ledger mends its own times. Those of active timers are left to `timers.arm_new`."""
    was = change.ledger.latest_at
    if was is None or not has_been_corrected(was, change.now):
        return
    change.record(corrected := ClockCorrected(was=was))
    for waiting in waits.all_waits(change):
        began = _beginning_of(change, waiting)
        if waiting.recheck_at and began and began > change.now:
            waiting.replace_with(change, replace(waiting.wait, recheck_at=change.now + (waiting.recheck_at - began)))
    for name in {key.partition("/")[0] for key in change.ledger.timers.firings}:
        if _has_ended_too_soon(change, name):
            change.update(change.timers, name, status="active")
    messages.post(change, "runtime", f"Note: {corrected}. Times that you were given may have been wrong.", quiet=True)


def _beginning_of(view: View, waiting: Waiting) -> datetime | None:
    """None for a wait that a person wrote, whose time means what it says."""
    if waiting.work_item:
        effort = view.ledger.items.efforts.get(waiting.work_item)
        return effort.waits_since if effort else None
    return next(own.at for own in view.ledger.waits if own.job == waiting.job)


def _has_ended_too_soon(view: View, name: str) -> bool:
    """Whether it is a recurring timer whose `until` only the wrong clock had reached."""
    timer = view.timers.get(name)
    if not (timer and timer.status == "completed" and timer.until and timer.recurs):
        return False
    if timer.work_item and timer.work_item not in view.ledger.open_items:
        return False
    firings = view.ledger.timers.firings.get(firings_key(name, timer))
    if not (firings and has_been_corrected(firings.through, view.now)):
        return False
    afresh = replace(firings, since=min(firings.since, view.now), through=view.now)
    return next(upcoming(timer, afresh, timers.zone_for(timer)), None) is not None
