"""What every kind of wait has in common."""

from datetime import UTC, datetime
from typing import NamedTuple

from holon.core.entries import AgentWaits, Message
from holon.core.errors import NotFoundError
from holon.core.items import Wait
from holon.core.jobs import Job
from holon.core.records import Values, to_values
from holon.home.store import Change, View


class Waiting(NamedTuple):
    work_item: str  # "" if the wait is the agent's own, or a job's
    job: Job | None
    wait: Wait

    @property
    def recheck_at(self) -> datetime | None:
        return self.wait.recheck_at.astimezone(UTC) if self.wait.recheck_at else None

    def replace_with(self, change: Change, wait: Wait | None) -> None:
        if self.work_item:
            change.update(change.items, self.work_item, wait=wait)
        else:
            change.record(AgentWaits(wait=wait, job=self.job))


class Kind:
    """As it stands, nothing ends such a wait but its recheck time. A kind overrides what is particular to it."""

    def begin(self, change: Change, waiting: Waiting) -> Values:
        """Gives the result of the call to WaitFor."""
        waiting = waiting._replace(wait=self.prepare(change, waiting))
        if happened := self.why_needless(change, waiting):
            return {"status": "already_happened", "detail": f"{happened}; go on"}
        waiting.replace_with(change, waiting.wait)
        return {"status": "waiting", "work_item_id": waiting.work_item or None, "wait": to_values(waiting.wait)}

    def prepare(self, change: Change, waiting: Waiting) -> Wait:
        """The wait as it is to be stored. Raises if it names something that does not exist."""
        return waiting.wait

    def why_needless(self, change: Change, waiting: Waiting) -> str | None:
        return self.why_over(change, waiting)

    def why_over(self, view: View, waiting: Waiting) -> str | None:
        return None

    def is_released_by(self, message: Message, waiting: Waiting) -> bool:
        return False

    def has_message(self, view: View, waiting: Waiting) -> bool:
        return any(self.is_released_by(message, waiting) for message in view.ledger.pending)

    def time_out(self, change: Change, waiting: Waiting) -> str:
        """Gives the advice for the agent."""
        waiting.replace_with(change, None)
        return "Look at how things stand, then go on or wait again."


def unknown_resource(view: View, wait: Wait, noun: str, tool: str) -> NotFoundError:
    return NotFoundError(
        f"resource {wait.resource!r} is not a {noun} of agent {view.agent.name!r}; "
        f"call {tool} first, and give the {noun}_id that it returns"
    )
