"""What requests to the three model APIs have in common."""

import zlib
from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from typing import Any, NamedTuple

import msgspec

from holon.core.entries import Adjustment, History, Reply
from holon.core.images import Image
from holon.core.models import Model
from holon.core.records import Values
from holon.core.schemas import ToolSpec


class Caching(NamedTuple):
    """What helps a provider to cache the right part of a request, for the right time."""

    session: str = ""  # the same for requests that begin alike
    pause: timedelta = timedelta()  # for which the agent is likely to sleep after this turn
    lasting: tuple[int, ...] = ()  # if the history's end is likely to be dropped, the lengths at which it may be cut


class Prompt(NamedTuple):
    system: str
    tools: list[ToolSpec]
    history: Sequence[History]
    withheld: Mapping[tuple[int, str], str] = {}  # why an image is not sent, by its entry's `seq` and its path
    read_image: Callable[[Image], bytes] = lambda image: b""
    caching: Caching | None = None  # None if nothing of the request will be sent again
    adjustments: frozenset[Adjustment] = frozenset()

    @property
    def cache_hints(self) -> Caching | None:
        return None if "no_cache_hints" in self.adjustments else self.caching

    @property
    def images(self) -> list[Image]:
        """Those that are sent."""
        holders = (entry for entry in self.history if not isinstance(entry, Reply))
        return [image for entry in holders for image in entry.images if (entry.seq, image.path) not in self.withheld]


class Request(NamedTuple):
    url: str
    headers: dict[str, str]
    body: Values
    cache_seconds: int = 0  # the lifetime that it asks for, if that is short


def key_headers(model: Model, usual: str = "Authorization") -> dict[str, str]:
    header = model.key_header or usual
    if not model.key:
        return {}
    return {header: f"Bearer {model.key}" if header.lower() == "authorization" else model.key}


def endpoint(model: Model, path: str, *, without: str = "") -> str:
    """A query, such as Azure's api-version, stays at the end. `without` is taken off the base's path first."""
    base, mark, query = model.base_url.partition("?")
    return base.rstrip("/").removesuffix(without) + path + mark + query


def reasoning_effort(model: Model, prompt: Prompt) -> str | None:
    return model.chosen.reasoning_effort if may_reason(model, prompt) else None


def may_reason(model: Model, prompt: Prompt) -> bool:
    return model.reasoning != "none" and "no_reasoning" not in prompt.adjustments


def json_text(value: Any) -> str:
    return msgspec.json.encode(value).decode()


def native_for(model: Model, reply: Reply) -> Any:
    """Signed reasoning goes back only to the model that made it, over the API that it came by."""
    return reply.native.get(model.api) if reply.native and reply.model == repr(model) else None


def prefix_of(prompt: Prompt) -> int:
    """Changes when anything before the history's end does: the role, the tools, a compaction or an image."""
    first = getattr(prompt.history[0], "text", "")
    return zlib.crc32(msgspec.json.encode((prompt.system, prompt.tools, first, *prompt.withheld)))
