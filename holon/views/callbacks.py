"""Callbacks. Only `url_of` gives a token."""

from datetime import datetime
from itertools import dropwhile, takewhile

from holon.core.actors import Actor
from holon.core.callback_tokens import hidden
from holon.core.checks import Setter
from holon.core.entries import DeliveryMode, Remembered, Signature
from holon.core.errors import HolonError
from holon.core.ledger.callbacks import CallbackStatus
from holon.home.journal import Journal
from holon.home.store import View
from holon.views.base import Info
from holon.work import callbacks


class CallbackInfo(Info, kw_only=True):
    id: str
    status: CallbackStatus
    delivery_mode: DeliveryMode
    summary: str
    source: str
    condition: str
    work_item: str
    signature: Signature | None
    created_at: datetime
    expires_at: datetime | None
    last_called_at: datetime | None
    call_count: int
    events: list[str]
    check: str
    check_set_by: Setter | None
    check_failure: str  # the latest, until the check works again
    filtered_count: int
    unchecked_count: int
    refused_count: int  # for their signatures
    last_refused_at: datetime | None
    last_refusal: str


def all_callbacks(view: View) -> list[CallbackInfo]:
    return [one_callback(view, name) for name in view.ledger.callbacks]


def one_callback(view: View, name: str) -> CallbackInfo:
    callback = view.ledger.callbacks[name]
    spec = callback.spec
    return CallbackInfo(
        id=name,
        status=callback.status(view.now),
        delivery_mode=spec.mode,
        summary=spec.summary,
        source=spec.source,
        condition=spec.condition,
        work_item=spec.work_item,
        signature=spec.signature,
        created_at=spec.at,
        expires_at=spec.expires_at,
        last_called_at=callback.called_at,
        call_count=callback.calls,
        events=spec.events,
        check=hidden(spec.check),
        check_set_by=spec.check_set_by if spec.check else None,
        check_failure=hidden(callback.failure),
        filtered_count=callback.filtered,
        unchecked_count=len(callback.held),
        refused_count=callback.refused,
        last_refused_at=callback.refusal.at if callback.refusal else None,
        last_refusal=callback.refusal.cause if callback.refusal else "",
    )


def url_of(actor: Actor, view: View, wanted: str) -> str:
    """Of a callback that the model made, whose history holds the token, so that the operator can pass it on."""
    actor.require_operator("see a callback's URL")
    spec = view.ledger.callbacks[callbacks.find(view, wanted)].spec
    made = dropwhile(lambda entry: entry.seq < spec.seq, Journal.before(view.agent.journal, spec.seq).read())
    for entry in takewhile(lambda entry: entry.at == spec.at, made):  # the change that made it
        if isinstance(entry, Remembered) and entry.value.get("waiting_intent_id") == spec.id:
            return str(entry.value["callback_url"])
    raise HolonError(f"the URL of {spec.id} was printed when it was made, and is not stored; make another callback")
