"""Creating, firing and cancelling timers."""

from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from holon.core.entries import TimerArmed, TimerFired
from holon.core.errors import InvalidError
from holon.core.timers import Firings, Timer, firings_key, next_due
from holon.core.times import roughly, to_the_second
from holon.home.store import Change, View
from holon.ops import messages

LATE = timedelta(seconds=90)  # more than cron's minute


def create(change: Change, timer: Timer) -> str:
    if timer.at and not timer.every and timer.at.astimezone(UTC) < change.now:
        raise InvalidError(f"at: {to_the_second(timer.at)} has passed; give a time in the future")
    if timer.work_item:
        timer = replace(timer, work_item=change.items.find_open(timer.work_item))
    name = change.create(change.timers, timer.summary, timer, spell_out=("status",))
    change.record(TimerArmed(key=firings_key(name, timer)))
    return name


def cancel(change: Change, wanted: str) -> str:
    name = change.timers.find(wanted)
    if change.timers.records[name].is_open:
        change.update(change.timers, name, status="cancelled")
    messages.withdraw(change, "timer", name)
    return name


def firings_of(view: View, name: str) -> Firings:
    """For a file that no wake has seen yet, as if one saw it now."""
    return view.ledger.firings.get(firings_key(name, view.timers.records[name])) or Firings(view.now)


def next_firing(view: View, name: str) -> datetime | None:
    timer = view.timers.records.get(name)
    return next_due(timer, firings_of(view, name)) if timer and timer.is_open else None


def arm_new(change: Change) -> None:
    for name, timer in change.timers.records.items():
        if timer.is_open and (key := firings_key(name, timer)) not in change.ledger.firings:
            change.record(TimerArmed(key=key))


def fire_due(change: Change) -> None:
    for name in list(change.timers.records):
        if (due := next_firing(change, name)) and due <= change.now:
            _fire(change, name, due)


def _fire(change: Change, name: str, due: datetime) -> None:
    timer = change.timers.records[name]
    change.record(TimerFired(key=firings_key(name, timer)))
    if not messages.undelivered(change, "timer", name):  # firings that pile up become one
        lateness = change.now - due
        late = f"\n(Late by {roughly(lateness)}: it was due at {to_the_second(due)}.)" if lateness > LATE else ""
        messages.post(change, "timer", timer.summary + late, source=name, work_item=timer.work_item)
    if next_firing(change, name) is None:
        change.update(change.timers, name, status="completed")
