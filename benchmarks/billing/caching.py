"""Anthropic's prompt cache and prices, by the rules that it documents. There is no I/O, and time is an argument."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from itertools import pairwise
from typing import Any

Json = dict[str, Any]

BYTES_PER_TOKEN = 4
FEWEST_TOKENS = 1024  # a shorter prefix is silently left uncached
MOST_MARKS = 4
LOOKBACK = 20  # positions that are searched from each mark, its own included
FIVE_MINUTES, ONE_HOUR = 300, 3600
LIFETIMES = {"5m": FIVE_MINUTES, "1h": ONE_HOUR}
# A change to one of these loses the cached messages, and keeps the tools and the system prompt.
MESSAGE_SETTINGS = ("tool_choice", "thinking", "output_config")


class InvalidRequestError(Exception):
    """The API would answer 400."""


@dataclass(frozen=True)
class Usage:
    """In tokens. The first four are the input, and do not overlap."""

    uncached: int = 0
    read: int = 0
    written_5m: int = 0
    written_1h: int = 0
    output: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*(ours + theirs for ours, theirs in zip(astuple(self), astuple(other), strict=True)))

    @property
    def input(self) -> int:
        return self.uncached + self.read + self.written_5m + self.written_1h

    @property
    def dollars(self) -> float:
        """At Claude Sonnet's prices, which are for a million tokens."""
        written = 2.5 * self.written_5m + 4 * self.written_1h
        return (2 * self.uncached + 0.1 * self.read + written + 10 * self.output) / 1e6


@dataclass(frozen=True)
class Prefix:
    """A request from its start to the end of one block."""

    digest: bytes
    tokens: int
    position: int  # as the lookback counts
    lifetime: int | None  # in seconds, if the block has a mark


@dataclass(frozen=True)
class Entry:
    lifetime: int
    used_at: float


class Cache:
    def __init__(self) -> None:
        self._entries: dict[bytes, Entry] = {}

    def serve(self, request: Json, now: float) -> Usage:
        """Read the longest prefix that a mark can find, write from there to the last mark, and bill the input."""
        prefixes = list(_prefixes(request))
        marks = [prefix for prefix in prefixes if prefix.lifetime]
        _check(marks)
        marks = [mark for mark in marks if mark.tokens >= FEWEST_TOKENS]
        self._entries = {key: entry for key, entry in self._entries.items() if now < entry.used_at + entry.lifetime}

        hits = [hit for mark in marks if (hit := self._look_back(prefixes, mark))]
        read = max((hit.tokens for hit in hits), default=0)
        longest_life = max((self._entries[hit.digest].lifetime for hit in hits if hit.tokens == read), default=0)
        for hit in hits:
            self._entries[hit.digest] = Entry(self._entries[hit.digest].lifetime, now)
        for mark in marks:
            lifetime = mark.lifetime or FIVE_MINUTES
            if mark.tokens <= read:  # no write is paid for, so the mark cannot make what was read last longer
                lifetime = min(lifetime, longest_life)
            self._entries.setdefault(mark.digest, Entry(lifetime, now))

        end_of_1h = max([read, *(mark.tokens for mark in marks if mark.lifetime == ONE_HOUR)])
        end_of_5m = max([read, *(mark.tokens for mark in marks)])
        return Usage(prefixes[-1].tokens - end_of_5m, read, end_of_5m - end_of_1h, end_of_1h - read)

    def _look_back(self, prefixes: list[Prefix], mark: Prefix) -> Prefix | None:
        for prefix in reversed(prefixes[: prefixes.index(mark) + 1]):
            if mark.position - prefix.position >= LOOKBACK:
                break
            if prefix.digest in self._entries:
                return prefix
        return None


def tokens_in(value: object) -> int:
    return len(_encoded(value)) // BYTES_PER_TOKEN


def blocks_of(content: str | list[Json]) -> list[Json]:
    """A string is short for one text block."""
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _check(marks: list[Prefix]) -> None:
    if len(marks) > MOST_MARKS:
        raise InvalidRequestError(f"A maximum of {MOST_MARKS} blocks with cache_control may be provided.")
    if (FIVE_MINUTES, ONE_HOUR) in pairwise(mark.lifetime for mark in marks):
        raise InvalidRequestError("A ttl='1h' cache_control block must not come after a ttl='5m' one.")


def _prefixes(request: Json) -> Iterator[Prefix]:
    blocks = list(_blocks(request))
    if mark := request.get("cache_control"):  # at the top level, it stands for a mark on the last block
        place, last = blocks[-1]
        blocks[-1] = place, {"cache_control": mark} | last
    digest, size, position, last_kind = hashlib.sha256(_encoded(request["model"])), 0, 0, None
    for place, block in blocks:
        # A mark is no part of the content, so moving it does not change a prefix.
        content = _encoded({key: value for key, value in block.items() if key != "cache_control"})
        digest.update(place.encode() + content)
        size += len(content)
        kind = block.get("type")
        if kind != last_kind or kind not in ("tool_use", "tool_result"):  # a run of either is one position
            position += 1
        last_kind = kind
        mark = block.get("cache_control")
        lifetime = LIFETIMES[mark.get("ttl", "5m")] if mark else None
        yield Prefix(digest.digest(), size // BYTES_PER_TOKEN, position, lifetime)


def _blocks(request: Json) -> Iterator[tuple[str, Json]]:
    """In the order of caching, each with whatever else must be the same for it to match."""
    for tool in request.get("tools") or []:
        yield "tools", tool
    for block in blocks_of(request.get("system") or []):
        yield "system", block
    settings = json.dumps([request.get(name) for name in MESSAGE_SETTINGS])
    for message in request["messages"]:
        for block in blocks_of(message["content"]):
            yield message["role"] + settings, block


def _encoded(value: object) -> bytes:
    """In one form, so that the spacing and the escapes of a client's JSON cost it nothing."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()
