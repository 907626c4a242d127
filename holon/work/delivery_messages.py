"""The message that tells an agent of a call to a callback."""

import os
from typing import NamedTuple

from holon.core import webhooks
from holon.core.entries import CallbackCreated
from holon.core.masking import masked
from holon.home.store import Change
from holon.system import durable
from holon.work import messages

SHOWN_CHARACTERS = 8000


class Delivery(NamedTuple):
    event: str
    content_type: str
    body: bytes


def is_told_already(change: Change, spec: CallbackCreated) -> bool:
    """Calls that carry no message become one until the agent has read it."""
    return spec.mode == "wake_only" and bool(messages.undelivered(change, "callback", spec.id))


def post(change: Change, spec: CallbackCreated, delivery: Delivery, remark: str = "") -> None:
    """`remark` is what came of its check."""
    if is_told_already(change, spec) and not remark:
        return
    lines = [
        f"Callback {spec.id} ({spec.summary}) was called.",
        f"Condition: {spec.condition}" if spec.condition else "",
        remark,
    ]
    if spec.mode == "enqueue_message":
        lines.append(_contents(change, delivery))
    elif not remark:
        lines.append("It carries no message.")
    messages.post(change, "callback", "\n".join(filter(None, lines)), source=spec.id, work_item=spec.work_item)


def _contents(change: Change, delivery: Delivery) -> str:
    lines = [f"Event: {delivery.event}"] if delivery.event else []
    body, content_type = masked(change.provider_keys, delivery.body), delivery.content_type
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
