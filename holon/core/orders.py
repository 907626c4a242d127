"""Whether a quotation is whole sentences of a message. A part could say the opposite: "Never" can be cut off."""

import re
from typing import NamedTuple

_BULLET = r"(?:[-*•]|\d+[.)])\s+"
_ABBREVIATION = r"(?i)(?:(?:^|[\s(])(?:e\.g|i\.e|etc|vs|cf|approx|incl|excl|esp|mr|mrs|dr|z\.b|bzw)|^\s*\d+|\.\.)\.$"
_BREAK = "|".join(
    (
        r"(?<=[.!?])\s+",
        r"(?<=[.!?][)\"'\u201d])\s+",
        r"(?<=[\u3002\uff01\uff1f])\s*",  # the Chinese and Japanese stops, which no space follows
        r"(?<=\S)[ \t\r]*\n[ \t\r]*\n\s*",
        r"(?<=:)[ \t\r]*\n\s*",
        rf"(?<=\S)[ \t\r]*\n\s*(?={_BULLET})",
        r"(?<=[^\s,;])[ \t\r]*\n\s*(?=[A-Z][a-z])",  # and not where a sentence has merely been wrapped
    )
)
# What the operator passes on is somebody else's: fenced text, quoted lines, and text between quotation marks.
_PASSED_ON = r"(?ms)^[ \t]*(```|~~~|\"\"\").*?(?:^[ \t]*\1|\Z)|^[ \t]*>[^\n]*|\"[^\"]*\"|\u201c[^\u201c\u201d]*\u201d"
_STOPS = ".!\u3002 "
_STRAIGHT_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")
MOST_MATCHES = 20


class Quotation(NamedTuple):
    text: str  # in the operator's own spelling, on one line
    is_whole: bool  # if not, `text` is the sentences that hold it


def find(quote: str, message: str) -> Quotation | None:
    words = quote.translate(_STRAIGHT_QUOTES).strip().rstrip(_STOPS).split()
    pattern = re.compile(r"\s+".join(map(re.escape, words)), re.IGNORECASE)
    matches = list(pattern.finditer(message.translate(_STRAIGHT_QUOTES))) if words else []
    if not matches:
        return None
    starts, ends = _boundaries(message)
    quotations = []
    for found in matches[:MOST_MATCHES]:
        start = max(start for start in starts if start <= found.start())
        end = min(end for end in ends if end >= found.end())
        before, after = message[start : found.start()], message[found.end() : end]
        is_whole = bool(re.fullmatch(rf"\s*({_BULLET})?", before)) and not after.strip().strip(_STOPS)
        sentences = re.sub(rf"^\s*{_BULLET}", "", message[start:end])
        quotations.append(Quotation(" ".join(f"{starts[start]} {sentences}".split()), is_whole))
    return max(quotations, key=lambda quotation: quotation.is_whole)


def _boundaries(message: str) -> tuple[dict[int, str], list[int]]:
    """Where a quotation may start, each with the words that it must not be parted from; and where it may end."""
    plain = re.sub(_PASSED_ON, _as_one_word, message)
    starts, ends = {0: ""}, [len(message)]
    begun, heading, is_passed_on = 0, "", False
    for gap in re.finditer(_BREAK, plain):
        sentence = plain[begun : gap.start()]
        if "\n" not in gap[0] and re.search(_ABBREVIATION, sentence[-12:]):
            continue
        is_list_item = re.match(_BULLET, plain[gap.end() : gap.end() + 8])
        if sentence.endswith(":"):  # "Never do these:" before a list, or "Summarize this mail:" before other text
            heading = f"{heading} {message[begun : gap.start()]}"
            is_passed_on |= not is_list_item
        else:
            ends.append(gap.start())
            if gap[0].count("\n") > 1 and not is_list_item:
                heading = ""
        begun = gap.end()
        if not is_passed_on:
            starts[begun] = heading
    return starts, ends


def _as_one_word(passed_on: re.Match[str]) -> str:
    """Of the same length, and with the same end."""
    return "x" * (len(passed_on[0]) - 2) + passed_on[0][-2:]
