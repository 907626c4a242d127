"""Callbacks: URLs by which the outside world wakes an agent."""

from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from msgspec import Struct

from holon.core import entries as e
from holon.core.callback_tokens import digest, hidden, new_token
from holon.core.checks import Setter
from holon.core.errors import HolonError, InvalidError
from holon.core.ledger.callbacks import Callback
from holon.core.names import new_id, resolve_id
from holon.home import address, config
from holon.home.layout import tilde
from holon.home.store import Change, View
from holon.work import checks, messages, tasks, workspaces

LONGEST_DESCRIPTION = 64 * 1024
ROUTES: dict[e.DeliveryMode, str] = {"wake_only": "wake", "enqueue_message": "enqueue"}


class Wanted(NamedTuple):
    summary: str
    mode: e.DeliveryMode
    source: str = ""
    condition: str = ""
    expires_after: timedelta | None = None
    signature: e.Signature | None = None
    secret_env: str = ""
    events: Sequence[str] = ()  # each may be a list itself, as people write one
    check: str = ""


class Made(Struct):
    """The only place where the URL is given."""

    waiting_intent_id: str
    callback_descriptor_id: str  # the same id
    callback_url: str
    target_agent_id: str
    delivery_mode: e.DeliveryMode


def create(change: Change, wanted: Wanted, work_item: str, set_by: Setter) -> Made:
    from holon.core.webhook_events import patterns_in  # which loads OpenSSL

    home = change.agent.home
    if len(wanted.summary + wanted.source + wanted.condition) > LONGEST_DESCRIPTION:  # each call's message repeats it
        raise InvalidError(f"a callback's texts hold at most {LONGEST_DESCRIPTION:,} characters; shorten them")
    if bool(wanted.signature) != bool(wanted.secret_env):
        raise InvalidError("signature and secret_env go together; give both, or neither")
    if wanted.secret_env and not config.read_variables(home).get(wanted.secret_env):
        raise HolonError(f"{wanted.secret_env} is not set; add it to {tilde(home.secrets)}")
    is_the_agents = bool(wanted.check) and set_by == "agent"
    if is_the_agents:
        checks.needs_approval(change, wanted.check)  # which refuses what may not run
    elif wanted.check:
        tasks.in_a_shell(wanted.check)
    token = new_token()
    url = f"{address.public_url(home)}/callbacks/{ROUTES[wanted.mode]}/{token}"
    created = e.CallbackCreated(
        id=new_id(wanted.summary),
        digest=digest(token),
        mode=wanted.mode,
        summary=hidden(messages.check_text(wanted.summary)),
        source=hidden(wanted.source),
        condition=hidden(wanted.condition),
        work_item=work_item,
        expires_at=change.now + wanted.expires_after if wanted.expires_after else None,
        signature=wanted.signature,
        secret_env=wanted.secret_env,
        events=hidden(patterns_in(wanted.events)),
        check=wanted.check,
        check_set_by="agent" if is_the_agents else "operator",
        workspace=str(workspaces.project(change)) if is_the_agents and not work_item else "",
    )
    change.record(created)
    return Made(created.id, created.id, url, change.agent.name, wanted.mode)


def active(view: View, work_item: str | None = None) -> list[e.CallbackCreated]:
    """All of them, or one item's; "" stands for the agent's own."""
    live = (callback.spec for callback in view.ledger.callbacks.values() if callback.status(view.now) == "active")
    return [spec for spec in live if work_item in (None, spec.work_item)]


def may_yet_deliver(view: View, work_item: str) -> bool:
    """A call that came in time counts, even if the callback expires before its check has ended."""
    own = (callback for callback in view.ledger.callbacks.values() if callback.spec.work_item == work_item)
    return any(callback.held or callback.status(view.now) == "active" for callback in own)


def cancel(change: Change, wanted: str) -> str:
    name = find(change, wanted)
    _end(change, change.ledger.callbacks[name], "cancelled")
    return name


def find(view: View, wanted: str) -> str:
    remedy = f"`holon callback list --agent {view.agent.name}` shows this agent's"
    return resolve_id("callback", wanted, view.ledger.callbacks, remedy)


def revoke_with(change: Change, work_item: str) -> None:
    for callback in list(change.ledger.callbacks.values()):
        if callback.spec.work_item == work_item:
            _end(change, callback, "revoked")


def expire(change: Change) -> None:
    for callback in list(change.ledger.callbacks.values()):
        if callback.status(change.now) == "expired" and not callback.held:
            _end(change, callback, "expired")


def _end(change: Change, callback: Callback, status: e.CallbackEnding) -> None:
    if not callback.ended:
        if check := checks.running(change, "callback", callback.spec.id):
            tasks.stop(change, check, report=False)
        change.record(e.CallbackEnded(id=callback.spec.id, digest=callback.spec.digest, status=status))
