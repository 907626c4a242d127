"""Taking in a POST to a callback."""

import os

from holon.core import webhooks
from holon.core.callback_tokens import digest
from holon.core.entries import CallbackCreated, CallbackReceived
from holon.core.errors import HolonError, NotFoundError
from holon.core.masking import masked
from holon.home import config
from holon.home.layout import Agent, Home
from holon.home.store import Change, View
from holon.system import durable
from holon.work import callbacks, messages

SHOWN_CHARACTERS = 8000


class ForgedError(HolonError):
    pass


class TooManyError(HolonError):
    pass


def owner_of(home: Home, hashed: str) -> Agent:
    """By the digest of a token."""
    for agent in home.all_agents():
        if owns(agent, hashed):
            return agent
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


def receive(change: Change, spec: CallbackCreated, headers: webhooks.Headers, body: bytes) -> bool:
    """Whether it was new."""
    _check_signature(change, spec, headers, body)
    delivery = webhooks.delivery_of(headers)
    if delivery in change.ledger.callbacks[spec.id].deliveries:
        return False
    if spec.mode == "enqueue_message" or not messages.undelivered(change, "callback", spec.id):
        most = change.settings.limit("pending_messages")
        if sum(not message.quiet for message in change.ledger.pending) >= most:
            raise TooManyError(f"the agent has {most} unread messages; send this one again later")
        condition = f"\nCondition: {spec.condition}" if spec.condition else ""
        contents = _contents(change, headers, body) if spec.mode == "enqueue_message" else "It carries no message."
        text = f"Callback {spec.id} ({spec.summary}) was called.{condition}\n{contents}"
        messages.post(change, "callback", text, source=spec.id, work_item=spec.work_item)
    change.record(CallbackReceived(id=spec.id, delivery=delivery))
    return True


def _check_signature(view: View, spec: CallbackCreated, headers: webhooks.Headers, body: bytes) -> None:
    if spec.signature:
        if not (secret := config.read_variables(view.agent.home).get(spec.secret_env)):
            raise HolonError(f"{spec.secret_env} is not set, so no signature can be checked; add it to secrets.env")
        if not webhooks.is_genuine(spec.signature, secret, headers, body, view.now):
            raise ForgedError(f"the {spec.signature} signature is missing, stale or wrong; check the sender's secret")


def _contents(change: Change, headers: webhooks.Headers, body: bytes) -> str:
    lines = [f"Event: {event}"] if (event := webhooks.event_of(headers)) else []
    body = masked(change.provider_keys, body)
    content_type = headers.get("content-type", "")
    text = masked(change.provider_keys, webhooks.text_of(body, content_type))  # decoding may have revealed one
    if text is None or len(text) > SHOWN_CHARACTERS or len(body) > 4 * SHOWN_CHARACTERS:
        whole = change.agent.attachments / f"callback-{os.urandom(6).hex()}.body"
        durable.write(whole, body)
        lines.append(f"The whole body, {len(body)} bytes, is in {whole}")
        if text and webhooks.is_form(content_type) and len(body) <= webhooks.DECODED_BYTES and text.encode() != body:
            durable.write(decoded := whole.with_suffix(".txt"), text.encode())
            lines.append(f"Decoded, it is in {decoded}")
    if text:
        lines.append(f"Body:\n{webhooks.ends_of(text, SHOWN_CHARACTERS)}")
    return "\n".join(lines) or "Its body was empty."


def _unknown() -> NotFoundError:
    return NotFoundError("this callback is unknown or has been revoked; ask for a new URL")
