"""The journal for reading: by `tail`, `transcript` and the API. Callback tokens are hidden."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice
from typing import Literal

import msgspec

from holon.core import entries as e
from holon.core.callback_tokens import hidden
from holon.core.narration import is_conversation, narrate
from holon.core.records import Values
from holon.home.journal import Journal
from holon.home.layout import Agent
from holon.views.base import Info
from holon.views.streaming import Piece, Replies

ENTRIES_SEARCHED_FOR_PROMPTS = 10_000

_NOT_DATA = ("seq", "at", "type", "more", "native", "digest")


class Event(Info, kw_only=True):
    id: int
    at: datetime
    type: str
    label: str
    text: str
    data: Values  # the entry's own fields, as the journal has them


class Feed:
    """The events after a given id. Each `read` brings those that have come since the last."""

    def __init__(self, agent: Agent, after: int) -> None:
        self.after = after
        self.journal = Journal.before(agent.journal, after + 1)

    def read(self) -> Iterator[Event]:
        return narrated(entry for entry in self.journal.read() if entry.seq > self.after)


class Streamed(Info, kw_only=True):
    type: Literal["text", "discarded"]
    text: str  # more of the reply; or why the text since the last reply does not count


class FeedWithText(Feed):
    """Between the events, it has the text of each reply as that comes in."""

    def __init__(self, agent: Agent, after: int) -> None:
        super().__init__(agent, after)
        self._replies = Replies(agent, after)

    def read_with_text(self) -> Iterator[Event | Streamed]:
        for entry in self.journal.read():
            if entry.seq > self.after:
                yield from _streamed(self._replies.add(entry))
                yield from narrated([entry])
        yield from _streamed(self._replies.read())


def _streamed(pieces: list[Piece]) -> Iterator[Streamed]:
    return (Streamed(type=kind, text=hidden(text)) for kind, text in pieces if kind != "whole")


def last_id(agent: Agent) -> int:
    return next((entry.seq for entry in Journal(agent.journal).newest_first()), 0)


def latest(agent: Agent, limit: int | None) -> list[Event]:
    return list(narrated(list(islice(_newest_first(agent), limit))[::-1]))


def transcript(agent: Agent, limit: int | None) -> list[Event]:
    """The ends of turns that are left out do not count towards the limit, so it reads further back for them."""
    unread = filter(is_conversation, _newest_first(agent))
    read: list[e.Entry] = []
    shown: list[e.Entry] = []
    while earlier := list(islice(unread, None if limit is None else limit - len(shown))):
        read += earlier
        shown = list(_without_echoes(read[::-1]))
    return list(narrated(shown))


def earlier_prompts(agent: Agent) -> list[str]:
    """What the operator has lately typed, newest first and each once."""
    recent = islice(Journal(agent.journal).newest_first(), ENTRIES_SEARCHED_FOR_PROMPTS)
    messages = (entry for entry in recent if isinstance(entry, e.Message) and entry.origin == "operator")
    return list(dict.fromkeys(hidden(message.text) for message in messages if not message.source))


def transcript_page(agent: Agent, before: int, size: int) -> tuple[list[Event], int | None]:
    """About `size` events before that id, with no result parted from its call; and the id for the page before."""
    entries: list[e.Entry] = []
    earlier = None
    for entry in filter(is_conversation, Journal(agent.journal).back_from(before)):
        if len(entries) >= size and not isinstance(entries[-1], e.ToolResult | e.TurnEnded):
            earlier = entries[-1].seq
            break
        entries.append(entry)
    return list(narrated(_without_echoes(entries[::-1]))), earlier


def reply_so_far(agent: Agent, seq: int) -> str:
    """The text that is streaming in, if the journal ends at `seq`."""
    return "".join(piece.text for piece in _streamed(Replies(agent, seq).read()))


def _newest_first(agent: Agent) -> Iterator[e.Entry]:
    return filter(narrate, Journal(agent.journal).newest_first())


def _without_echoes(entries: list[e.Entry]) -> Iterator[e.Entry]:
    """A turn's end is worth showing only if it says what the model has not."""
    said = ""
    for entry in entries:
        if isinstance(entry, e.Reply):
            said = entry.text or said
        if not isinstance(entry, e.TurnEnded) or entry.aborted or entry.reply not in ("", said):
            yield entry


def narrated(entries: Iterable[e.Entry]) -> Iterator[Event]:
    for entry in entries:
        if account := narrate(entry):
            stored = msgspec.to_builtins(entry)
            data = hidden({key: value for key, value in stored.items() if key not in _NOT_DATA})
            label, text = account
            yield Event(id=entry.seq, at=entry.at, type=stored["type"], label=label, text=text, data=data)
