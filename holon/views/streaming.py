"""A model's replies piece by piece, as they come in, and whether each counts in the end."""

import codecs
from typing import Literal, NamedTuple

from holon.core import entries as e
from holon.core.replies import why_unfit
from holon.core.text import split_off_unfinished, storable
from holon.home import live
from holon.home.layout import Agent

# After any of these, the request that was under way is over.
_ENDS_A_REQUEST = (
    *(e.Reply, e.Unanswered, e.Rejected, e.Overflowed, e.ImagesRefused, e.ModelFailed, e.Declined),
    *(e.Paused, e.Resumed, e.Parked, e.Stopped, e.TurnEnded),
)


class Piece(NamedTuple):
    """More of a reply's text; or its end, where a "whole" one has all its text and a "discarded" one the reason."""

    kind: Literal["text", "whole", "discarded"]
    text: str


class Replies:
    """It is given each entry of the journal after `seq`, and is asked in between for what has streamed in."""

    def __init__(self, agent: Agent, seq: int) -> None:
        self._agent = agent
        self._seq = seq
        self._last_ending = 0
        self._begin(None)

    def _begin(self, request: live.Request | None) -> None:
        self._request, self._offset = request, 0
        self._decoder = codecs.getincrementaldecoder("utf-8")("surrogatepass")
        self._given: list[str] = []
        self._held_back = ""

    def read(self) -> list[Piece]:
        request, data = live.read_on(self._agent, self._request, self._offset)
        if request is None or not self._last_ending <= request.after <= self._seq:
            return []
        pieces = []
        if request != self._request:
            pieces += self._discard("was broken off")
            self._begin(request)
        self._offset += len(data)
        ready, self._held_back = split_off_unfinished(self._held_back + self._decoder.decode(data))
        if ready := storable(ready):
            self._given.append(ready)
            pieces.append(Piece("text", ready))
        return pieces

    def add(self, entry: e.Entry) -> list[Piece]:
        self._seq = entry.seq
        if not isinstance(entry, _ENDS_A_REQUEST):
            return []
        pieces = self._conclude(entry) if isinstance(entry, e.Reply) else self._discard("was broken off")
        self._last_ending = entry.seq
        self._begin(None)
        return pieces

    def _conclude(self, reply: e.Reply) -> list[Piece]:
        given = "".join(self._given)
        if unfit := why_unfit(reply):
            return self._discard(unfit)
        if not reply.text:
            return self._discard("was no part of the reply")
        if reply.text.startswith(given) or given.startswith(reply.text):  # a template's last token may have come too
            pieces, rest = [], reply.text[len(given) :]
        else:
            pieces, rest = self._discard("held more than the reply"), reply.text
        if rest:
            pieces.append(Piece("text", rest))
        return [*pieces, Piece("whole", reply.text)]

    def _discard(self, reason: str) -> list[Piece]:
        return [Piece("discarded", reason)] if self._given else []
