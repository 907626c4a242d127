"""How a check's output differs from last time, in words for the agent."""

import zlib
from typing import NamedTuple

from holon.core.text import clip

LONGEST_KEPT = 64_000  # characters, of an output
LONGEST_SHOWN = 8000  # of a difference


class Printed(NamedTuple):
    text: str  # its start and its end, if it is long
    digest: int  # of the whole


def printed(whole: str) -> Printed:
    return Printed(clip(whole.rstrip(), LONGEST_KEPT), zlib.crc32(whole.rstrip().encode()))


def between(before: Printed, after: Printed) -> str:
    from difflib import unified_diff

    lines = list(unified_diff(before.text.splitlines(), after.text.splitlines(), lineterm="", n=2))[2:]
    if not lines:
        return "Its check's output has changed, in the middle of a text that is too long to compare."
    return "Its check's output has changed (- before, + now):\n" + clip("\n".join(lines), LONGEST_SHOWN)
