"""Timers: what each file says, when it fires next, and what came of its last firing."""

from datetime import datetime
from typing import Literal

from holon.core.callback_tokens import hidden
from holon.core.timers import Timer, TimerStatus
from holon.home.store import View
from holon.views.base import Info
from holon.work import messages, timers, waits

LastOutcome = Literal["pending", "reported", "skipped", "missed", "failed"]


class TimerInfo(Info, kw_only=True):
    inlined = "file"

    id: str
    file: Timer
    summary: str  # or else its objective
    status: TimerStatus  # "completed" as soon as no firing is left, whatever the file says
    schedule: str
    next_fire_at: datetime | None
    last_fired_at: datetime | None
    fire_count: int
    last_outcome: LastOutcome | None
    last_detail: str


def all_timers(view: View) -> list[TimerInfo]:
    view.timers.fetch_all()
    return [one_timer(view, name) for name in sorted(view.timers.records)]


def active_timers(view: View) -> list[TimerInfo]:
    """With the paused ones, so that nobody takes one for gone."""
    found = [one_timer(view, name) for name, timer in view.timers.records.items() if timer.is_open]
    return [timer for timer in found if timer.status in ("active", "paused")]


def one_timer(view: View, name: str) -> TimerInfo:
    timer, firings, due = view.timers.records[name], timers.firings_of(view, name), timers.next_firing(view, name)
    outcome, detail = _last_outcome(view, name)
    return TimerInfo(
        id=name,
        file=timer,
        summary=timer.purpose,
        status="completed" if timer.is_active and not timers.will_fire(view, name) else timer.status,
        schedule=timer.schedule,
        next_fire_at=due,
        last_fired_at=firings.last_fired_at,
        fire_count=firings.count + firings.by_hand,
        last_outcome=outcome,
        last_detail=hidden(detail),
    )


def _last_outcome(view: View, name: str) -> tuple[LastOutcome | None, str]:
    parked, last = view.ledger.control.parked, view.ledger.timers.last_outcome.get(name)
    if any((message.origin, message.source) == ("timer", name) for message in messages.unfinished(view)):
        return ("failed", parked.reason) if parked else ("pending", "")
    if check := timers.running_check(view, name):
        return "pending", "its check awaits approval" if view.ledger.tasks[check].is_held else "its check is running"
    made = view.ledger.timers.last_item.get(name, "")
    if last and last.outcome == "reported" and (item := view.items.get(made)):
        outcomes: dict[str, LastOutcome] = {"open": "pending", "completed": "reported"}
        return outcomes.get(item.state, "failed"), f"{made} is {item.state}"
    return (last.outcome, last.detail) if last else (None, "")


def held_up_by(view: View, paused: str) -> list[str]:
    """Who goes on waiting for a timer while it is paused: WorkItems, or the agent itself."""
    waiting = (one for one in waits.all_waits(view) if one.wait.resource == paused)
    return [one.work_item or view.agent.name for one in waiting if timers.is_paused_for(view, one.wait)]


def polled_commands(view: View) -> list[tuple[str, str]]:
    """The commands that waits repeat as a timer would, each after who waits for it."""
    return [(one.work_item or view.agent.name, one.wait.until) for one in waits.all_waits(view) if one.wait.until]
