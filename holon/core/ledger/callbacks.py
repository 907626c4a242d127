"""The active callbacks, and the latest that have ended."""

from datetime import datetime
from typing import Literal

from holon.core import entries as e
from holon.core.ledger.parts import Part, remember, rename_owner

REMEMBERED_DELIVERIES = 10_000  # for each callback
REMEMBERED_ENDED = 50

CallbackStatus = Literal["active"] | e.CallbackEnding


class Callback(Part):
    spec: e.CallbackCreated
    ended: e.CallbackEnding | None = None
    deliveries: dict[str, None] = {}
    calls: int = 0
    called_at: datetime | None = None
    filtered: int = 0  # of the calls
    refused: int = 0  # not among the calls
    refusal: e.CallbackRefused | None = None  # the latest
    held: list[e.HeldDelivery] = []  # for its check, oldest first
    tries: int = 0  # how often the check has been started for the first of them
    checked_seq: int = 0  # of its latest verdict
    failure: str = ""  # of its check, until that works again

    @property
    def is_refusing(self) -> bool:
        """Whether no call has got through since the latest was refused."""
        return self.refusal is not None and (self.called_at is None or self.called_at < self.refusal.at)

    def status(self, now: datetime) -> CallbackStatus:
        if self.ended:
            return self.ended
        return "expired" if self.spec.expires_at and self.spec.expires_at <= now else "active"


def fold(callbacks: dict[str, Callback], entry: e.Entry) -> None:
    match entry:
        case e.CallbackCreated():
            ended = [name for name, callback in callbacks.items() if callback.ended]
            for name in ended[:-REMEMBERED_ENDED]:
                del callbacks[name]
            callbacks[entry.id] = Callback(entry)
        case e.CallbackReceived() if callback := callbacks.get(entry.id):
            callback.calls, callback.called_at = callback.calls + 1, entry.at
            if entry.delivery:
                remember(callback.deliveries, entry.delivery, None, REMEMBERED_DELIVERIES)
            if entry.filtered:
                callback.filtered += 1
            if entry.held:
                callback.held.append(entry.held)
        case e.CallbackRefused() if callback := callbacks.get(entry.id):
            callback.refused, callback.refusal = callback.refused + 1, entry
        case e.TaskStarted(role="callback") if callback := callbacks.get(entry.summary):
            callback.tries += 1
        case e.CallbackChecked() if callback := callbacks.get(entry.id):
            del callback.held[:1]
            callback.tries, callback.checked_seq, callback.failure = 0, entry.seq, entry.detail
            if entry.outcome == "filtered":
                callback.filtered += 1
        case e.CallbackEnded() if callback := callbacks.get(entry.id):
            callback.ended, callback.deliveries, callback.held = entry.status, {}, []
        case e.Renamed(kind="work_item"):
            rename_owner((callback.spec for callback in callbacks.values()), entry)
