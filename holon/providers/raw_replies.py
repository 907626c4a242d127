"""A reply as any of the three APIs gives it, and what Holon journals of that."""

import json
import os
import re
from typing import Any

import msgspec

from holon.core.entries import Reply, ToolCall, ToolResult, Usage
from holon.core.models import Model
from holon.core.records import Values
from holon.core.replies import STRAY_CALL
from holon.core.text import one_line, storable
from holon.providers import leftovers
from holon.providers.base import Prompt, prefix_of
from holon.providers.failures import ModelError

_WHOLE = (
    "stop",
    "end_turn",
    "stop_sequence",
    "tool_calls",
    "tool_use",
    "function_call",
    "eos",
    "eos_token",
    "completed",
)
_OUTPUT_LIMIT = (
    "length",
    "max_tokens",
    "max_output_tokens",
    "model_length",
    "incomplete",
    "model_context_window_exceeded",
)


class RawCall(msgspec.Struct):
    id: str = ""
    name: str = ""
    arguments: Any = ""


class RawReply(msgspec.Struct, kw_only=True):
    text: str = ""
    calls: list[RawCall] = []
    usage: Usage | None = None
    cut_off: bool = False  # by the output limit
    unknown_stop: str = ""  # a reason for stopping that is known neither as the end of a reply nor as that limit
    native: Any = None


def with_stop_reason(reply: RawReply, reason: str) -> RawReply:
    """Servers that speak one API often pass on the words of another."""
    if reason == "model_context_window_exceeded" and not (reply.text or reply.calls):
        raise ModelError("has no room left in its window for a reply", "overflow", usage=reply.usage)
    reply.cut_off = reason.lower() in _OUTPUT_LIMIT
    reply.unknown_stop = "" if reply.cut_off or reason.lower() in _WHOLE else reason
    return reply


def to_reply(raw: RawReply, model: Model, prompt: Prompt) -> Reply:
    """Give every call an id that all three APIs accept, and mark those that must not run."""
    used = {entry.call for entry in prompt.history if isinstance(entry, ToolResult)}
    calls = []
    for call in raw.calls:
        is_usable = re.fullmatch(r"[A-Za-z0-9_-]{1,40}", call.id) and call.id not in used
        used.add(call_id := call.id if is_usable else f"call_{os.urandom(8).hex()}")
        name = re.sub(r"[^A-Za-z0-9_-]", "_", call.name)[:64] or "unnamed"
        arguments = _arguments(call.arguments)
        if raw.cut_off:
            problem = "not run: your reply was cut off by the output limit; do less in one step"
        elif raw.unknown_stop:
            problem = "not run: the server broke off your reply; send the call again"
        else:
            problem = "not run: the arguments are not a JSON object; send them again" if arguments is None else ""
        calls.append(ToolCall(call_id, name, arguments or {}, problem))
    text, has_stray_call = leftovers.answer_in(storable(raw.text))
    stopped_by = raw.unknown_stop or (STRAY_CALL if has_stray_call and not (calls or raw.cut_off) else "")
    return Reply(
        model=repr(model),
        text=text,
        calls=calls,
        usage=raw.usage,
        cut_off=raw.cut_off or bool(stopped_by),
        stopped_by=one_line(storable(stopped_by), 60),
        native={model.api: _storable(raw.native), "prefix": prefix_of(prompt)} if raw.native else None,
    )


def _arguments(sent: Any) -> Values | None:
    try:
        arguments = _storable(json.loads(sent.strip() or "{}", strict=False) if isinstance(sent, str) else sent)
    except (ValueError, RecursionError):
        return None
    return arguments if isinstance(arguments, dict) else None


def _storable(value: Any) -> Any:
    """As it will read when it comes back from the journal."""
    return msgspec.json.decode(storable(json.dumps(value, ensure_ascii=False)))
