"""Callbacks: URLs by which the outside world wakes an agent."""

from datetime import timedelta
from itertools import takewhile

from holon.core import entries as e
from holon.core.callback_tokens import digest, hidden, new_token
from holon.core.errors import HolonError, InvalidError
from holon.core.ledger.callbacks import Callback
from holon.core.names import new_id, resolve_id
from holon.core.records import Values
from holon.home import address, config
from holon.home.journal import Journal
from holon.home.layout import tilde
from holon.home.store import Change, View
from holon.work import authority, messages

ROUTES: dict[e.DeliveryMode, str] = {"wake_only": "wake", "enqueue_message": "enqueue"}


def create(
    change: Change,
    summary: str,
    mode: e.DeliveryMode,
    *,
    work_item: str,
    source: str = "",
    condition: str = "",
    expires_after: timedelta | None = None,
    signature: e.Signature | None = None,
    secret_env: str = "",
) -> Values:
    home = change.agent.home
    if bool(signature) != bool(secret_env):
        raise InvalidError("signature and secret_env go together; give both, or neither")
    if secret_env and not config.read_variables(home).get(secret_env):
        raise HolonError(f"{secret_env} is not set; add it to {tilde(home.secrets)}")
    token = new_token()
    url = f"{address.public_url(home)}/callbacks/{ROUTES[mode]}/{token}"
    created = e.CallbackCreated(
        id=new_id(summary),
        digest=digest(token),
        mode=mode,
        summary=hidden(messages.check_text(summary)),
        source=hidden(source),
        condition=hidden(condition),
        work_item=work_item,
        expires_at=change.now + expires_after if expires_after else None,
        signature=signature,
        secret_env=secret_env,
    )
    change.record(created)
    return {
        "waiting_intent_id": created.id,
        "callback_descriptor_id": created.id,
        "callback_url": url,
        "target_agent_id": change.agent.name,
        "delivery_mode": mode,
    }


def active(view: View, work_item: str | None = None) -> list[e.CallbackCreated]:
    """All of them, or one item's; "" stands for the agent's own."""
    live = (callback.spec for callback in view.ledger.callbacks.values() if callback.status(view.now) == "active")
    return [spec for spec in live if work_item in (None, spec.work_item)]


def cancel(change: Change, wanted: str) -> str:
    name = _find(change, wanted)
    _end(change, change.ledger.callbacks[name], "cancelled")
    return name


def url_of(view: View, wanted: str) -> str:
    """Of a callback that the model made, whose history holds the token, so that the operator can pass it on."""
    authority.require_operator("see a callback's URL")
    spec = view.ledger.callbacks[_find(view, wanted)].spec
    for entry in takewhile(lambda entry: entry.seq > spec.seq, Journal(view.agent.journal).newest_first()):
        if isinstance(entry, e.Remembered) and entry.value.get("waiting_intent_id") == spec.id:
            return str(entry.value["callback_url"])
    raise HolonError(f"the URL of {spec.id} was printed when it was made, and is not stored; make another callback")


def _find(view: View, wanted: str) -> str:
    remedy = f"`holon callback list --agent {view.agent.name}` shows this agent's"
    return resolve_id("callback", wanted, view.ledger.callbacks, remedy)


def revoke_with(change: Change, work_item: str) -> None:
    for callback in list(change.ledger.callbacks.values()):
        if callback.spec.work_item == work_item:
            _end(change, callback, "revoked")


def expire(change: Change) -> None:
    for callback in list(change.ledger.callbacks.values()):
        if callback.status(change.now) == "expired":
            _end(change, callback, "expired")


def _end(change: Change, callback: Callback, status: e.CallbackEnding) -> None:
    if not callback.ended:
        change.record(e.CallbackEnded(id=callback.spec.id, digest=callback.spec.digest, status=status))
