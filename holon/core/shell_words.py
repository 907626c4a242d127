"""A shell script as the words of its simple commands, read in one pass. Nothing is expanded."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_WORD = r"""(?:[<>]&|[^ \t\r\n;&|()`'"\\]|\\.|'[^']*+'|"(?:[^"\\]|\\.)*+")++"""
_TOKEN = rf"(?s)(?P<space>[ \t\r]+|\\\n)|(?P<comment>#[^\n]*)|(?P<word>{_WORD})|(?P<end>[;&|()`\n])|(?P<stray>.)"
_QUOTING = r"""(?s)\\\n|\\(.)|'([^']*)'|"((?:[^"\\]|\\.)*+)["]"""
_LINE = r"(?m)^\t*+(.*)"
_HERE_DOCUMENT = r"(?<!<)<<-?([A-Za-z_][\w-]*+)"


class Reading(NamedTuple):
    commands: list[list[str]]
    here_documents: list[str]


def read(script: str) -> Reading:
    """A quote in a comment or a here-document opens nothing that goes on after it."""
    commands: list[list[str]] = [[]]
    documents: list[str] = []
    line: list[str] = []  # its words so far, as they are written
    last_places = {found[1]: found.start() for found in re.finditer(_LINE, script)}
    tokens, position = re.compile(_TOKEN), 0
    while token := tokens.match(script, position):
        position = token.end()
        match token.lastgroup:
            case "word":
                commands[-1].append(re.sub(_QUOTING, _unquoted, token[0]))
                line.append(token[0])
            case "comment":  # read all the same, since the sign in `${x:- #}; rm y` starts none
                commands += _roughly(token[0])
            case "end":
                commands.append([])
            case "stray":
                return Reading(_roughly(script), [])
        if token[0] == "\n":
            for name in _ends_of_here_documents(line):
                if last_places.get(name, -1) >= position:  # or else it is a shift, as in `$((1 << n))`
                    end = next(found for found in re.compile(_LINE).finditer(script, position) if found[1] == name)
                    documents.append(script[position : end.start()])
                    position = end.end()
            line = []
    return Reading(list(filter(None, commands)), documents)


def _unquoted(found: re.Match[str]) -> str:
    return found[1] or found[2] or re.sub(r'\\\n|\\(["\\])', r"\1", found[3] or "")


def _ends_of_here_documents(line: list[str]) -> Iterator[str]:
    for word, following in zip(line, [*line[1:], ""], strict=False):
        if "<<" in word and not word.startswith(("'", '"')):
            joined = word + following if word.endswith(("<<", "<<-")) else word
            if found := re.search(_HERE_DOCUMENT, re.sub(r"[\"'\\]", "", joined)):
                yield found[1]


def _roughly(script: str) -> list[list[str]]:
    """For text whose quotes may not pair up, so they count for nothing."""
    pieces = re.split(r"[;&|()\n`]", re.sub(r"\\\n|[\"'\\]", "", script))
    return [words for piece in pieces if (words := piece.split())]
