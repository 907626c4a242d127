"""What to show a model whose `old_text` is not in a file, or is there twice, so that its next try succeeds."""

from bisect import bisect_right
from collections import Counter, defaultdict
from itertools import accumulate

from holon.core.text import clip

SHOWN_MATCHES = 5
LISTED_MATCHES = 20
SHOWN_CHARACTERS = 3000
COMPARED_LINES = 30_000  # by likeness, which is slow


def account_of_miss(lines: list[str], wanted: str) -> str:
    """It goes on from "old_text is not in the file"."""
    bare_lines = [_without_spaces(line) for line in lines]
    if span := _same_but_for_spaces(bare_lines, _without_spaces(wanted)):
        return f"; it differs only in whitespace from {_numbers(span)}. Copy from this:\n{_quoted(lines, span)}"
    if span := _most_alike(bare_lines, [_without_spaces(line) for line in wanted.splitlines()]):
        return f"; the nearest text is at {_numbers(span)}. Copy from this:\n{_quoted(lines, span)}"
    return ", and nor is anything like it; read the file again"


def account_of_matches(lines: list[str], starts: list[int], length: int) -> str:
    """It goes on from "old_text occurs more than once". `starts` are offsets into the text."""
    ends = list(accumulate(map(len, lines)))
    spans = [range(bisect_right(ends, start), bisect_right(ends, start + length - 1) + 1) for start in starts]
    listed = ", ".join(str(span.start + 1) for span in spans[:LISTED_MATCHES])
    more = " and more" if len(spans) > LISTED_MATCHES else ""
    parts = [f", at lines {listed}{more}; include more of what surrounds the one you mean, or set replace_all"]
    for span in list(dict.fromkeys(spans))[:SHOWN_MATCHES]:
        around = range(max(span.start - 2, 0), min(span.stop + 1, len(lines)))
        parts.append(f"[{_numbers(around)}]\n{_quoted(lines, around, SHOWN_CHARACTERS // SHOWN_MATCHES)}")
    return "\n".join(parts)


def _same_but_for_spaces(lines: list[str], wanted: str) -> range | None:
    if not wanted or (start := "".join(lines).find(wanted)) < 0:
        return None
    ends = list(accumulate(map(len, lines)))
    return range(bisect_right(ends, start), bisect_right(ends, start + len(wanted) - 1) + 1)


def _most_alike(lines: list[str], wanted: list[str]) -> range | None:
    """Each wanted line that is in the file votes for a place. If none is, the longest is looked for by likeness."""
    from difflib import get_close_matches

    places = defaultdict(list)
    for number, line in enumerate(lines):
        places[line].append(number)
    votes: Counter[int] = Counter()
    for offset, line in enumerate(wanted):
        if len(line) > 3:  # a shorter one, such as a brace, stands in too many places
            for number in places.get(line, [])[:LISTED_MATCHES]:
                votes[number - offset] += len(line)
    if not votes and (longest := max(wanted, key=len, default="")):
        starts = {line[:200]: number for number, line in enumerate(lines[:COMPARED_LINES])}
        for alike in get_close_matches(longest[:200], starts, n=1):
            votes[starts[alike] - wanted.index(longest)] = 1
    if not votes:
        return None
    first = votes.most_common(1)[0][0]
    return range(max(first - 1, 0), min(first + len(wanted) + 1, len(lines)))


def _without_spaces(text: str) -> str:
    return "".join(text.split())


def _numbers(span: range) -> str:
    return f"line {span.stop}" if len(span) == 1 else f"lines {span.start + 1} to {span.stop}"


def _quoted(lines: list[str], span: range, most: int = SHOWN_CHARACTERS) -> str:
    return clip("".join(lines[span.start : span.stop]).rstrip("\r\n"), most)
