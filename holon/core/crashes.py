"""Telling a program that has crashed from one that says no, where both exit with status 1."""

import re

from holon.core.text import clip

# How the output of each ends.
_ENDINGS = (
    r'(?m:^ +File ".*", line \d+).*\n(?:[ \t].*\n)*[\w.]+(?:: .*(?:\n.*){0,20})?',  # Python
    r"\nNode\.js v[\d.]+",
    r"(?m:^.+:\d+:in [`'].+ \([\w:]+\)$)(?:\n.*){0,60}",  # Ruby
    r'(?m:^Exception in thread ").*(?:\n.*){0,200}',  # Java
    r": line \d+: .+: unbound variable",  # bash
)
LOOKED_AT = 4000


def has_crashed(printed: str) -> bool:
    ending = printed[-LOOKED_AT:].rstrip()
    return any(re.search(rf"(?:{pattern})\Z", ending) for pattern in _ENDINGS)


def last_lines(printed: str) -> str:
    return clip("\n".join(printed.rstrip().splitlines()[-8:]), 800)
