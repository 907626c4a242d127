from typing import Annotated

from holon.core.entries import DeliveryMode, Signature
from holon.core.records import Values
from holon.core.times import milliseconds
from holon.home import address
from holon.home.store import Change
from holon.tools.base import Call, Tool
from holon.views.base import fields_as_json
from holon.work import callbacks, checks, workspaces


class CreateCallback(Tool, frozen=True, kw_only=True):
    """Get a secret URL that wakes you at each POST. It is masked in what you tell the operator: pass it on in a
    command, or have them run `holon callback url ID`. Then WaitFor(external), with no resource."""

    summary: str
    delivery_mode: Annotated[DeliveryMode, "wake_only drops the body"] = "enqueue_message"
    source: str = ""
    condition: str = ""
    expires_after_ms: int | None = None
    signature: Signature | None = None
    secret_env: Annotated[str, "names the secret"] = ""
    events: Annotated[list[str], "e.g. issues.closed"] = []
    check: Annotated[str, "command, body on stdin; exit 0 wakes, 1 drops"] = ""
    standing: Annotated[bool, "outlive the item"] = False

    def run(self, call: Call) -> Values:
        if self.check and not self.standing:
            call.actor.require_may_change(call.store.agent.name)
            workspaces.prepare(call.store)  # the check runs in the item's worktree
        return call.once(self.change)

    def change(self, change: Change) -> Values:
        wanted = callbacks.Wanted(
            self.summary,
            self.delivery_mode,
            source=self.source,
            condition=self.condition,
            expires_after=milliseconds(self.expires_after_ms, "expires_after_ms"),
            signature=self.signature,
            secret_env=self.secret_env,
            events=self.events,
            check=self.check,
        )
        made = fields_as_json(callbacks.create(change, wanted, "" if self.standing else change.ledger.current, "agent"))
        if self.check and checks.needs_approval(change, self.check):
            made["approval"] = checks.WILL_ASK
        if self.standing and change.ledger.current:
            made["note"] = "it wakes you whatever you are doing, but ends no item's wait, so do not WaitFor it"
        warning = address.reach_warning(change.agent.home)
        return made | {"warning": warning} if warning else made


class CancelWaiting(Tool, frozen=True, kw_only=True):
    """Revoke a callback."""

    waiting_intent_id: str

    def change(self, change: Change) -> Values:
        name = callbacks.cancel(change, self.waiting_intent_id)
        return {"waiting_intent_id": name, "status": change.ledger.callbacks[name].ended}
