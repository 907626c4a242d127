from collections.abc import Iterator
from typing import Annotated, Literal

from msgspec.structs import replace

from holon.core.errors import InvalidError
from holon.core.records import Values
from holon.core.timers import Timer
from holon.core.times import milliseconds, parse_instant
from holon.home.store import Change
from holon.tools import file_access
from holon.tools.base import Call, Tool
from holon.views.base import fields_as_json
from holon.views.bearings import local_time
from holon.views.timers import active_timers, one_timer
from holon.work import checks, firings, timers, workspaces


class CreateTimer(Tool, frozen=True, kw_only=True):
    """Get a message later, repeatedly, or when something changes. It ends with the current item unless standing."""

    summary: Annotated[str, "what to do when it fires"]
    duration_ms: Annotated[int | None, "until the first firing"] = None
    interval_ms: int | None = None
    at: Annotated[str, "or once: a local time, 2027-03-04 15:00"] = ""
    cron: str = ""
    timezone: str = ""
    path: Annotated[str, "or for new and changed files: a glob"] = ""
    check: Annotated[str, "a command, run at no cost; you are woken only if it exits 0"] = ""
    wake_on: Annotated[Literal["success", "change"], "change: instead, if its output changes from now"] = "success"
    context: Annotated[Literal["shared", "fresh"], "fresh: no history"] = "shared"
    standing: bool = False

    def change(self, change: Change) -> Values:
        if self.duration_ms is None and self.interval_ms is None and not (self.at or self.cron or self.path):
            raise InvalidError("the timer has no schedule; give duration_ms, interval_ms, at, cron or path")
        work_item = "" if self.standing else change.ledger.current
        timer = Timer(
            summary=self.summary,
            after=milliseconds(self.duration_ms, "duration_ms"),
            every=milliseconds(self.interval_ms, "interval_ms"),
            at=parse_instant(self.at) if self.at else None,
            cron=self.cron,
            path=self.path,
            timezone=self.timezone,
            check=self.check,
            wake_on=self.wake_on,
            context=self.context,
            work_item=work_item,
        )
        if self.check or self.path:
            timer = replace(timer, set_by="agent", workspace="" if work_item else str(workspaces.project(change)))
        remarks = list(self._remarks(change))
        name = timers.create(change, timer)
        if self.wake_on == "change" and not self.path:
            firings.note_first_output(change, name)
        made = one_timer(change, name)
        result = {"timer_id": name, **fields_as_json(made, "next_fire_at")}
        if made.next_fire_at:
            result["next_fire_local"] = local_time(made.next_fire_at)
        return result | {"remark": "; ".join(remarks)} if remarks else result

    def _remarks(self, change: Change) -> Iterator[str]:
        """Raises if the agent may not run the check, or see the files."""
        if self.check and checks.needs_approval(change, self.check):
            yield checks.WILL_ASK
        if self.path:
            file_access.permitted(change, self.path, writing=False)
            yield "files that are there already do not fire it"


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
