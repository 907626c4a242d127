"""The words with which a reply settles an approval."""

import re
from typing import NamedTuple


class Verdict(NamedTuple):
    approves: bool
    reason: str = ""


def verdict_in(text: str) -> Verdict | None:
    """A yes must stand alone, since "yes, but not on main" is none."""
    if re.fullmatch(r"(?i)/?(approved?|yes|y|ok|okay|👍|✅)[.!]*", text.strip()):
        return Verdict(approves=True)
    if re.match(r"(?i)approve[.!]*[ \t]*\r?\n", text.strip()):  # above a mail's signature
        return Verdict(approves=True)
    found = re.fullmatch(r"(?is)/?(?:(?:deny|denied)\b|(?:no|n)(?=[.,:;!\n]|$)|👎)[\s.,:;!-]*(.*)", text.strip())
    return Verdict(approves=False, reason=found[1]) if found else None
