from typing import Annotated, Literal

from holon.core.entries import Yielded
from holon.core.errors import InvalidError
from holon.core.items import Wait, Wake
from holon.core.records import Values
from holon.core.timers import Timer
from holon.core.times import milliseconds, parse_instant
from holon.home.store import Change
from holon.tools.base import Call, Tool
from holon.tools.items import ItemId
from holon.views.base import fields_as_json
from holon.views.timers import active_timers, one_timer
from holon.work import timers, waits


class WaitFor(Tool, frozen=True, kw_only=True):
    """Sleep at no cost until something happens; never poll. Ends the turn, unless it has happened already."""

    wake: Wake
    reason: Annotated[str, "why; for operator_input, the whole question"]
    resource: Annotated[str, "the task_id or timer_id; for external, a label"] = ""
    recheck_after_ms: Annotated[int | None, "wake after this long anyway"] = None
    delivery: Annotated[Literal["final", "silent"], "silent: do not notify the operator of this turn's text"] = "final"
    work_item_id: ItemId = None

    def change(self, change: Change) -> Values:
        recheck = milliseconds(self.recheck_after_ms, "recheck_after_ms")
        wait = Wait(
            wake=self.wake,
            resource=self.resource,
            reason=self.reason,
            recheck_at=change.now + recheck if recheck else None,
        )
        result = waits.begin(change, wait, self.work_item_id)
        if result["status"] == "waiting":
            change.record(Yielded(silent=self.delivery == "silent"))
        return result


class CreateTimer(Tool, frozen=True, kw_only=True):
    """Get a message later, once or repeatedly; it ends with the current item. To sleep till then, call WaitFor."""

    summary: Annotated[str, "what to do when it fires"]
    duration_ms: Annotated[int | None, "until the first firing"] = None
    interval_ms: int | None = None
    at: Annotated[str, "instead: once, at a local time such as 2027-03-04 15:00"] = ""
    cron: Annotated[str, "instead: five fields, local time"] = ""
    timezone: Annotated[str, "for at or cron, such as Europe/Berlin"] = ""
    standing: Annotated[bool, "outlive the item"] = False

    def change(self, change: Change) -> Values:
        if self.duration_ms is None and self.interval_ms is None and not (self.at or self.cron):
            raise InvalidError("the timer has no schedule; give duration_ms, interval_ms, at or cron")
        timer = Timer(
            summary=self.summary,
            after=milliseconds(self.duration_ms, "duration_ms"),
            every=milliseconds(self.interval_ms, "interval_ms"),
            at=parse_instant(self.at) if self.at else None,
            cron=self.cron,
            timezone=self.timezone,
            work_item="" if self.standing else change.ledger.current,
        )
        name = timers.create(change, timer)
        return {"timer_id": name, **fields_as_json(one_timer(change, name), "next_fire_at")}


class ListTimers(Tool, frozen=True, kw_only=True):
    """List active timers."""

    is_listed = False

    def run(self, call: Call) -> Values:
        keys = ("id", "summary", "status", "schedule", "next_fire_at", "fire_count", "work_item")
        return {"timers": [fields_as_json(timer, *keys) for timer in active_timers(call.store.view())]}


class CancelTimer(Tool, frozen=True, kw_only=True):
    """Cancel a timer."""

    timer_id: str

    def change(self, change: Change) -> Values:
        name = timers.cancel(change, self.timer_id)
        return {"timer_id": name, "status": change.timers.records[name].status}
