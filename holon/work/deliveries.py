"""Taking in a POST to a callback."""

import os
from typing import NamedTuple

from holon.core import webhook_events, webhooks
from holon.core.callback_tokens import digest
from holon.core.entries import CallbackCreated, CallbackReceived
from holon.core.errors import HolonError, NotFoundError
from holon.home import config, ephemeral, identity
from holon.home.layout import Agent, Home
from holon.home.store import Change, View
from holon.work import callback_checks, callbacks, delivery_messages
from holon.work.delivery_messages import Delivery


class Receipt(NamedTuple):
    """What the sender is to be told."""

    is_new: bool
    from_slack: bool
    challenge: str | None = None


class ForgedError(HolonError):
    pass


class TooManyError(HolonError):
    pass


def owner_of(home: Home, hashed: str) -> Agent:
    """By the digest of a token."""
    if owners := [agent for agent in (*home.all_agents(), *ephemeral.agents(home)) if owns(agent, hashed)]:
        return identity.originals_first(owners)[0]  # a copy has the index too, until its first change
    raise _unknown()


def owns(agent: Agent, hashed: str) -> bool:
    return os.path.exists(f"{agent.text_path(Agent.callbacks)}/{hashed}")


def find(view: View, route: str, token: str) -> CallbackCreated:
    """A token works only on its own mode's route."""
    hashed = digest(token)
    for spec in callbacks.active(view):
        if spec.digest == hashed and callbacks.ROUTES[spec.mode] == route:
            return spec
    raise _unknown()


def receive(change: Change, spec: CallbackCreated, headers: webhooks.Headers, body: bytes) -> Receipt:
    from_slack = spec.signature == "slack"
    envelope = webhooks.envelope_of(body) if from_slack else {}
    if (challenge := webhooks.challenge_in(envelope)) is not None:
        return Receipt(is_new=True, from_slack=True, challenge=challenge)
    received = CallbackReceived(id=spec.id, delivery=webhooks.delivery_of(headers, envelope))
    if received.delivery in change.ledger.callbacks[spec.id].deliveries:
        return Receipt(is_new=False, from_slack=from_slack)
    delivery = Delivery(webhooks.event_of(headers), headers.get("content-type", ""), body)
    if not webhook_events.is_wanted(spec.events, headers, body):
        received.filtered = True
    elif spec.check:
        _require_room(change, spec)
        received.held = callback_checks.hold(change, delivery)
    elif not delivery_messages.is_told_already(change, spec):
        _require_room(change, spec)
        delivery_messages.post(change, spec, delivery)
    change.record(received)
    return Receipt(is_new=True, from_slack=from_slack)


def _require_room(view: View, spec: CallbackCreated) -> None:
    """Only its own held deliveries count, so that one slow check shuts out no other callback."""
    most, held = view.settings.limit("pending_messages"), len(view.ledger.callbacks[spec.id].held)
    if held + sum(not message.quiet for message in view.ledger.pending) >= most:
        what = "messages that are unread or await this callback's check" if held else "unread messages"
        raise TooManyError(f"the agent has {most} {what}; send this one again later")


def refusal_of(view: View, spec: CallbackCreated, headers: webhooks.Headers, body: bytes) -> HolonError | None:
    if spec.signature:
        if not (secret := config.read_variables(view.agent.home).get(spec.secret_env)):
            return HolonError(f"{spec.secret_env} is not set, so no signature can be checked; add it to secrets.env")
        if not webhooks.is_genuine(spec.signature, secret, headers, body, view.now):
            return ForgedError(f"the {spec.signature} signature is missing, stale or wrong; check the sender's secret")
    return None


def _unknown() -> NotFoundError:
    return NotFoundError("this callback is unknown or has been revoked; ask for a new URL")
