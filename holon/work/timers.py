"""Creating, pausing and cancelling timers, and reading their schedules."""

from collections.abc import Iterator
from datetime import UTC, datetime, tzinfo

from msgspec.structs import replace

from holon.core.entries import TimerArmed
from holon.core.errors import HolonError, InvalidError
from holon.core.items import Wait
from holon.core.model_choice import BUILT_IN
from holon.core.timers import Firings, Timer, firings_key, next_instant, upcoming
from holon.core.times import has_been_corrected, to_the_second
from holon.home.store import Change, View
from holon.system import clock
from holon.work import checks, messages, tasks


def create(change: Change, timer: Timer) -> str:
    if timer.objective or timer.model or ((timer.check or timer.path) and timer.set_by == "operator"):
        change.actor.require_operator("give a timer an objective, a check or a model")
    if trouble := model_trouble(change, timer):
        raise InvalidError(trouble)
    if timer.work_item:
        timer = replace(timer, work_item=change.items.find_open(timer.work_item))
    first = next(upcoming(timer, Firings(change.now, change.now), zone_for(timer)), None)
    end = timer.end(zone_for(timer))
    if first is None and not (timer.path and (end is None or end > change.now)):
        raise InvalidError("the timer can never fire: its schedule, or its until, lies in the past; give a later one")
    if first and first < change.now:
        raise InvalidError(f"at: {to_the_second(first)} has passed; give a time in the future")
    name = change.create(change.timers, timer.purpose, timer, spell_out=("status",))
    if not timer.is_paused:
        arm(change, name)
    return name


def model_trouble(view: View, timer: Timer) -> str | None:
    provider, known = timer.model.partition("/")[0], BUILT_IN | view.settings.home.providers
    if provider and provider not in known:
        return f"model: there is no provider {provider!r}; use one of {', '.join(known)}"
    return None


def cancel(change: Change, wanted: str) -> str:
    name = change.timers.find(wanted)
    if change.timers.records[name].is_open:
        change.update(change.timers, name, status="cancelled")
    drop_firings(change, name)
    return name


def pause(change: Change, wanted: str) -> str:
    """No firing begins until `resume`. One that has begun goes on, since its files or its news would be lost."""
    change.actor.require_operator("pause a timer")
    name = _find_open(change, wanted)
    change.update(change.timers, name, status="paused")
    return name


def resume(change: Change, wanted: str) -> str:
    change.actor.require_operator("resume a timer")
    name = _find_open(change, wanted)
    if change.timers.records[name].is_paused:
        change.update(change.timers, name, status="active")
        go_on_after_pause(change, name)
    return name


def go_on_after_pause(change: Change, name: str) -> None:
    """The firings that fell in the pause are dropped, except that a timer which fires only once still does."""
    arm(change, name)
    if not will_fire(change, name):
        change.update(change.timers, name, status="completed")


def _find_open(view: View, wanted: str) -> str:
    name = view.timers.find(wanted)
    if not (timer := view.timers.records[name]).is_open:
        raise HolonError(f"{name} is {timer.status}, and fires no more; create another timer")
    return name


def drop_firings(change: Change, name: str) -> None:
    messages.withdraw(change, "timer", name)
    if check := running_check(change, name):
        tasks.stop(change, check, report=False)


def running_check(view: View, name: str) -> str | None:
    return checks.running(view, "check", name)


def of_item(view: View, work_item: str) -> dict[str, Timer]:
    """Those that would still fire, and that end with the item."""
    own = {name: timer for name, timer in view.timers.records.items() if timer.work_item == work_item}
    return {name: timer for name, timer in own.items() if may_yet_fire(view, name)}


def is_paused_for(view: View, wait: Wait) -> bool:
    timer = view.timers.records.get(wait.resource)
    return wait.wake == "timer" and timer is not None and timer.is_paused


def has_fired(view: View, name: str) -> bool:
    return firings_of(view, name).last_fired_at is not None


def arm(change: Change, name: str) -> None:
    """Count the schedule from now on."""
    change.record(TimerArmed(key=firings_key(name, change.timers.records[name])))


def arm_new(change: Change) -> None:
    for name, timer in change.timers.records.items():
        firings = change.ledger.timers.firings.get(firings_key(name, timer))
        if timer.is_active and (firings is None or has_been_corrected(firings.through, change.now)):
            arm(change, name)


def firings_of(view: View, name: str) -> Firings:
    """For a file that no wake has seen yet, as if one saw it now."""
    return view.ledger.timers.firings.get(firings_key(name, view.timers.records[name])) or Firings(view.now, view.now)


def will_fire(view: View, name: str) -> bool:
    return is_watching(view, name) or next_firing(view, name) is not None


def may_yet_fire(view: View, name: str) -> bool:
    return view.timers.records[name].is_paused or will_fire(view, name)


def is_watching(view: View, name: str) -> bool:
    timer = view.timers.records[name]
    return bool(timer.path) and timer.watches(firings_of(view, name).count)


def check_of(view: View, name: str) -> checks.Standing:
    timer = view.timers.records[name]
    work_item = "" if timer.set_by == "operator" else timer.work_item
    return checks.Standing("check", name, timer.check, timer.set_by, work_item, timer.workspace)


def next_firing(view: View, name: str) -> datetime | None:
    timer = view.timers.records.get(name)
    return next_instant(timer, firings_of(view, name), zone_for(timer)) if timer and timer.is_active else None


def instants(view: View, name: str, after: datetime | None = None) -> Iterator[datetime]:
    """The firings to come; or, with `after`, what the schedule says from then on."""
    timer = view.timers.records.get(name)
    if timer is None or not timer.is_open or (timer.is_paused and after is None):
        return iter(())
    firings, zone = firings_of(view, name), zone_for(timer)
    if after is None:
        return upcoming(timer, firings, zone)
    start = after if after.tzinfo else after.replace(tzinfo=timer.zone(clock.zone()))
    return timer.instants(firings.since, start, zone)


def zone_for(timer: Timer) -> tzinfo:
    """The machine's zone, which is looked up only if the timer could need it."""
    is_local = any(instant and not instant.tzinfo for instant in (timer.at, timer.until))
    return clock.zone() if timer.cron or timer.on_calendar or is_local else UTC
