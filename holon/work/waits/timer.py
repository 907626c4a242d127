"""Waiting for a timer to fire."""

from msgspec.structs import replace

from holon.core.entries import Message
from holon.core.errors import NotFoundError
from holon.core.items import Wait
from holon.home.store import Change, View
from holon.work import timers
from holon.work.waits.kind import Kind, Waiting, unknown_resource


class Timer(Kind):
    def prepare(self, change: Change, waiting: Waiting) -> Wait:
        try:
            return replace(waiting.wait, resource=change.timers.find(waiting.wait.resource))
        except NotFoundError:
            raise unknown_resource(change, waiting.wait, "timer", "CreateTimer") from None

    def why_over(self, view: View, waiting: Waiting) -> str | None:
        name = waiting.wait.resource
        if name in view.timers.unreadable:
            return None
        if (timer := view.timers.get(name)) is None:
            return f"timer {name} does not exist any more"
        if timer.status == "cancelled":
            return f"timer {name} was cancelled"
        if self.has_message(view, waiting):
            return f"timer {name} has fired"
        if timers.may_yet_fire(view, name) or timers.running_check(view, name):
            return None
        last = view.ledger.timers.last_outcome.get(name)
        if timer.check and last and last.outcome in ("skipped", "failed"):
            return f"timer {name} has ended, and its last check did not pass"
        return f"timer {name} has ended with no new file" if timer.path else f"timer {name} has fired"

    def is_released_by(self, message: Message, waiting: Waiting) -> bool:
        return message.origin == "timer" and message.source == waiting.wait.resource
