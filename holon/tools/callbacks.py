from typing import Annotated

from holon.core.entries import DeliveryMode, Signature
from holon.core.records import Values
from holon.core.times import milliseconds
from holon.home import address
from holon.home.store import Change
from holon.tools.base import Tool
from holon.views.base import fields_as_json
from holon.work import callbacks


class CreateCallback(Tool, frozen=True, kw_only=True):
    """Get a secret URL that wakes you when POSTed to; it ends with the current item. Hand it over by command, or have
    the operator run `holon callback url ID`, since questions hide it. Then WaitFor(external)."""

    summary: str
    delivery_mode: Annotated[DeliveryMode, "wake_only drops the body"] = "enqueue_message"
    source: Annotated[str, "who will call"] = ""
    condition: Annotated[str, "what a call means"] = ""
    expires_after_ms: int | None = None
    signature: Signature | None = None
    secret_env: Annotated[str, "the variable with the signature's secret"] = ""

    def change(self, change: Change) -> Values:
        wanted = callbacks.Wanted(
            self.summary,
            self.delivery_mode,
            source=self.source,
            condition=self.condition,
            expires_after=milliseconds(self.expires_after_ms, "expires_after_ms"),
            signature=self.signature,
            secret_env=self.secret_env,
        )
        made = fields_as_json(callbacks.create(change, wanted, change.ledger.current))
        warning = address.reach_warning(change.agent.home)
        return made | {"warning": warning} if warning else made


class CancelWaiting(Tool, frozen=True, kw_only=True):
    """Revoke a callback."""

    waiting_intent_id: str

    def change(self, change: Change) -> Values:
        name = callbacks.cancel(change, self.waiting_intent_id)
        return {"waiting_intent_id": name, "status": change.ledger.callbacks[name].ended}
