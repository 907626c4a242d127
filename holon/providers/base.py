"""What the three model APIs have in common."""

import json
import os
import re
import zlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from holon.core.entries import History, Reply, ToolCall, ToolResult, Usage
from holon.core.errors import HolonError
from holon.core.images import Image
from holon.core.models import Model
from holon.core.records import Values
from holon.core.schemas import ToolSpec
from holon.core.text import one_line, storable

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


class Prompt(NamedTuple):
    system: str
    tools: list[ToolSpec]
    history: Sequence[History]
    withheld: Mapping[tuple[int, str], str] = {}  # why an image is not sent, by its entry's `seq` and its path
    read_image: Callable[[Image], bytes] = lambda image: b""

    @property
    def images(self) -> list[Image]:
        """Those that are sent."""
        holders = (entry for entry in self.history if not isinstance(entry, Reply))
        return [image for entry in holders for image in entry.images if (entry.seq, image.path) not in self.withheld]


class Request(NamedTuple):
    url: str
    headers: dict[str, str]
    body: Values


class ModelError(HolonError):
    """`is_temporary` if the same request may well succeed later; `retry_after` is the server's word on when."""

    def __init__(
        self,
        message: str,
        *,
        is_temporary: bool,
        retry_after: float | None = None,
        overflow: bool = False,
        may_be_the_images: bool = False,
    ) -> None:
        super().__init__(message)
        self.is_temporary = is_temporary
        self.retry_after = retry_after
        self.overflow = overflow  # the request was too long for the window
        self.may_be_the_images = may_be_the_images  # the same request without them may succeed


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
    reply.cut_off = reason.lower() in _OUTPUT_LIMIT
    reply.unknown_stop = "" if reply.cut_off or reason.lower() in _WHOLE else reason
    return reply


def bearer(model: Model) -> dict[str, str]:
    return {"Authorization": f"Bearer {model.key}"} if model.key else {}


def as_json(value: Any) -> str:
    return msgspec.json.encode(value).decode()


def native_for(model: Model, reply: Reply) -> Any:
    """Signed reasoning goes back only to the model that made it, over the API that it came by."""
    return reply.native.get(model.api) if reply.native and reply.model == repr(model) else None


def prefix_of(prompt: Prompt) -> int:
    """Changes when anything before the history's end does: the role, the tools, a compaction or an image."""
    first = getattr(prompt.history[0], "text", "")
    return zlib.crc32(msgspec.json.encode((prompt.system, prompt.tools, first, *prompt.withheld)))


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
    return Reply(
        model=repr(model),
        text=storable(raw.text).strip(),
        calls=calls,
        usage=raw.usage,
        cut_off=raw.cut_off or bool(raw.unknown_stop),
        stopped_by=one_line(storable(raw.unknown_stop), 60),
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
