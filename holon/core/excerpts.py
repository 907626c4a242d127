"""Cutting a command's output to size. It is rendered first, so that what was redrawn takes no room."""

import sys
from collections.abc import Sequence
from typing import NamedTuple

from holon.core.masking import masked
from holon.core.terminal import Terminal, finished_length
from holon.core.text import weight

SMALLEST_STEP = 32  # bytes


class Room(NamedTuple):
    text: int  # bytes of the text itself
    request: int = sys.maxsize  # and of a request, in which it is escaped

    def holds(self, text: str) -> bool:
        return len(text) <= self.text and len(text.encode()) <= self.text and weight(text) <= self.request

    def less(self, size: int) -> "Room":
        return Room(max(self.text - size, 0), max(self.request - size, 0))


class Page(NamedTuple):
    text: str
    length: int  # of the bytes that it shows


def first_page(data: bytes, room: Room, keys: Sequence[str] = (), *, tty: bool = False) -> Page:
    """As much of the start as fits, in whole lines if there is one. It takes some bytes however small the room."""
    terminal, done, step = Terminal(tty=tty), 0, max(room.text, SMALLEST_STEP)
    whole_lines = None
    while done < len(data):
        piece = _piece(data, done, step)
        trial = terminal.copy()
        trial.feed(piece)
        if room.holds(text := trial.text()) or (done == 0 and step <= SMALLEST_STEP):
            terminal, done, step = trial, done + len(piece), step * 2
            if piece.endswith(b"\n"):
                whole_lines = Page(masked(keys, text), done)
        elif step > SMALLEST_STEP:
            step = min(step, len(piece)) // 2 or 1
        elif whole_lines:
            return whole_lines
        else:
            break
    return Page(masked(keys, terminal.text()), done)


def _piece(data: bytes, start: int, most: int) -> bytes:
    piece = data[start : start + most]
    if start + most >= len(data):
        return piece
    if length := piece.rfind(b"\n") + 1 or finished_length(piece.removesuffix(b"\r")):
        return piece[:length]
    return _piece(data, start, most * 2)  # one long escape sequence, such as a link


def end_that_fits(text: str, limit: int) -> str:
    """At most `limit` bytes, from the start of a line unless that would waste half of them."""
    data = text.encode()
    start = len(text) - len(data[max(len(data) - limit, 0) :].decode(errors="ignore"))
    line_start = text.find("\n", start - 1, (start + len(text)) // 2) + 1 if start else 0
    return text[line_start or start :]
