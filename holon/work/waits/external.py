"""Waiting for an outside event, which a callback brings or a command finds."""

from msgspec.structs import replace

from holon.core.entries import Message, StoodInForWait
from holon.core.items import Wait
from holon.core.ledger.progress import RECHECK
from holon.home.store import Change, View
from holon.work import callbacks, messages
from holon.work.waits import polling
from holon.work.waits.kind import Kind, Waiting


class External(Kind):
    def prepare(self, change: Change, waiting: Waiting) -> Wait:
        if waiting.wait.until:
            return replace(waiting.wait, since=change.now)
        expected = callbacks.active(change, waiting.work_item)
        return replace(waiting.wait, callback=expected[-1].id) if expected else waiting.wait

    def why_needless(self, change: Change, waiting: Waiting) -> str | None:
        """A callback may come, and even be shown to the model, between handing out its URL and waiting for it."""
        if turn := change.ledger.turn:
            arrived = (*turn.given.messages, *change.ledger.pending)
            unused = [message for message in arrived if message.id not in turn.given.acted_on]
            if early := [message.id for message in unused if self.is_released_by(message, waiting)]:
                change.record(StoodInForWait(messages=early))
                return "the callback has been called during this turn (to wait for another call, use WaitFor again)"
        return self.why_over(change, waiting)

    def why_over(self, view: View, waiting: Waiting) -> str | None:
        if self.has_message(view, waiting):
            return "the callback has been called"
        if (name := waiting.wait.callback) and not callbacks.may_yet_deliver(view, waiting.work_item):
            callback = view.ledger.callbacks.get(name)
            return f"callback {name} is {callback.status(view.now) if callback else 'not known on this machine'}"
        return None

    def time_out(self, change: Change, waiting: Waiting) -> str:
        if tried := polling.last_try(change, waiting):  # apart, since it is only evidence
            text = f"The last try of the command {tried}"
            messages.post(change, "task", text, source=RECHECK, work_item=waiting.work_item, job=waiting.job)
        return super().time_out(change, waiting)

    def is_released_by(self, message: Message, waiting: Waiting) -> bool:
        return message.origin == "callback" and message.work_item == waiting.work_item
