from datetime import timedelta
from typing import Annotated, Literal

from holon.core.entries import Yielded
from holon.core.items import Wait, Wake
from holon.core.records import Values
from holon.core.times import milliseconds
from holon.home.store import Change
from holon.tools.base import Tool
from holon.tools.items import ItemId
from holon.work import checks, waits

SHORTEST_INTERVAL = timedelta(milliseconds=100)


class WaitFor(Tool, frozen=True, kw_only=True):
    """Sleep until something happens. Ends the turn, unless it has happened already."""

    wake: Wake
    reason: Annotated[str, "why; for operator_input, the whole question"]
    resource: Annotated[str, "the task_id or timer_id"] = ""
    until: Annotated[str, "for external: a command that Holon retries, at no cost, until it exits 0"] = ""
    every_ms: Annotated[int | None, "default 60000"] = None
    recheck_after_ms: Annotated[int | None, "wake after this long anyway"] = None
    delivery: Annotated[Literal["final", "silent"], "silent: the operator is not sent your text"] = "final"
    work_item_id: ItemId = None

    def change(self, change: Change) -> Values:
        recheck = milliseconds(self.recheck_after_ms, "recheck_after_ms")
        wait = Wait(
            wake=self.wake,
            resource=self.resource,
            reason=self.reason,
            recheck_at=change.now + recheck if recheck else None,
            until=self.until,
            every=max(every, SHORTEST_INTERVAL) if (every := milliseconds(self.every_ms, "every_ms")) else None,
        )
        if self.until:
            checks.needs_approval(change, self.until)
        result = waits.begin(change, wait, self.work_item_id)
        if result["status"] == "waiting":
            change.record(Yielded(silent=self.delivery == "silent"))
        return result
