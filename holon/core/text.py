"""Text that came from outside, made fit to store, shorten and show."""

import codecs
import json
import re
from bisect import bisect_right

_ESCAPE_SEQUENCE = r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)"
_CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
_UNFINISHED_ESCAPE = r"\x1b(?:\[[0-?]*[ -/]*|\][^\x07\x1b\n]*\x1b?)?\Z"
_UNFINISHED_CHARACTER = r"[\ud800-\udbff]\Z"
_UNFINISHED_CALLBACK_TOKEN = r"h(?:c(?:b(?:_[0-9a-f]*)?)?)?\Z"

# UTF-32 comes first: its little-endian mark begins with UTF-16's.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}


def sniff_encoding(data: bytes) -> tuple[bytes, str]:
    """The byte order mark that `data` starts with, if any, and its encoding."""
    return next(((mark, name) for mark, name in _BYTE_ORDER_MARKS.items() if data.startswith(mark)), (b"", "utf-8"))


def decode(data: bytes, errors: str = "replace") -> str:
    mark, encoding = sniff_encoding(data)
    return data[len(mark) :].decode(encoding, errors)


def storable(text: str) -> str:
    """Join surrogate pairs and replace lone halves, which UTF-8 cannot hold."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def printable(text: str) -> str:
    """Drop whatever a terminal would obey."""
    if text.replace("\n", "").replace("\t", "").isprintable():
        return text
    return re.sub(f"{_ESCAPE_SEQUENCE}|{_CONTROL}", "", text)


def split_off_unfinished(text: str) -> tuple[str, str]:
    """Of a text that goes on: what can be shown now, and an end whose meaning depends on what follows it."""
    ready = re.sub(f"{_UNFINISHED_CHARACTER}|{_UNFINISHED_CALLBACK_TOKEN}", "", text).rstrip()
    ready = re.sub(_UNFINISHED_ESCAPE, "", ready)
    return ready, text[len(ready) :]


def verbatim(text: str, *, but_for: str = "\n\t") -> str:
    """For what a person is to judge: control characters are spelled out, where `printable` would drop them."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() or letter in but_for else ascii(letter)[1:-1] for letter in text)


def one_line(text: str, width: int = 100) -> str:
    line = " ".join(printable(text).split())
    return line if len(line) <= width else line[: width - 1] + "…"


def clip(text: str, limit: int) -> str:
    """Keep the start and the end of a long text."""
    if len(text) <= limit:
        return text
    head = limit // 3
    return f"{text[:head]}\n[… {len(text) - limit} characters omitted …]\n{text[len(text) - limit + head :]}"


def with_detail(text: str, detail: str) -> str:
    return f"{text}: {detail}" if detail else text


def weight(value: object) -> int:
    """How many bytes it takes in a request, where it is written as JSON."""
    return len(json.dumps(value, ensure_ascii=False).encode())


def start_that_fits(text: str, room: int) -> str:
    """As much of the text's start as takes `room` bytes in a request."""
    lengths = range(1, min(len(text), room) + 1)
    return text[: bisect_right(lengths, room, key=lambda length: weight(text[:length]))]


def squeezed(name: str) -> str:
    """The same for `workItems`, `work_items` and `Work Items`."""
    return "".join(name.lower().replace("-", "").replace("_", "").split())
