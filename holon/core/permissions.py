"""What an agent may do. The patterns guard against mistakes: a shell has too many ways to hide a command."""

import re
import shlex
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Literal

from holon.core.errors import HolonError
from holon.core.records import Record

SandboxKind = Literal["bubblewrap"]

WEB_TOOLS = ("WebFetch", "WebSearch")

_SEPARATORS = ";&|()\n`"
_LEADING_WORDS = {"sudo", "env", "command", "exec", "nohup", "time", "nice", "timeout", "xargs"}
_LEADING_WORDS |= {"!", "{", "if", "then", "elif", "else", "while", "until", "do"}


class Permissions(Record, frozen=True, kw_only=True):
    tools: list[str] | None = None  # patterns; None for all
    deny: list[str] = []
    ask: list[str] = []
    sandbox: SandboxKind | None = None
    network: bool = False  # whether the sandbox has one
    readable: list[str] = []  # further paths that the sandbox shows
    fetch_private: list[str] = []  # hosts that WebFetch may reach although their addresses are private

    def __post_init__(self) -> None:
        for entry in self.fetch_private:
            from holon.core.web_addresses import host_and_port_in

            host_and_port_in(entry)

    def lacks_network_for(self, name: str) -> bool:
        """The web tools run outside the sandbox, and must not be a way round it."""
        return name in WEB_TOOLS and self.sandbox is not None and not self.network

    def allows_tool(self, name: str) -> bool:
        return self.tools is None or any(fnmatchcase(name, pattern) for pattern in self.tools)

    def needs_approval(self, command: str) -> bool:
        """Raises if the command may not run at all."""
        if not self.allows_tool("ExecCommand"):
            raise _forbidden("list of tools")
        if pattern := first_match(command, self.deny):
            raise _forbidden(f"deny pattern {pattern!r}")
        return first_match(command, self.ask) is not None


def _forbidden(rule: str) -> HolonError:
    return HolonError(f"not run: the operator's {rule} forbids it; do not seek another way, but ask")


def first_match(command: str, patterns: list[str]) -> str | None:
    """The first pattern that matches a simple command in `command`."""
    forms = list(_simple_commands(command)) if patterns else []
    return next((pattern for pattern in patterns if any(fnmatchcase(form, pattern) for form in forms)), None)


def _simple_commands(command: str) -> Iterator[str]:
    for words in _split(command.replace("\\\n", "")):
        # Behind `sudo -u x` or `FOO=1`, the command may start at any word.
        is_wrapped = words[0] in _LEADING_WORDS or re.match(r"\w+=", words[0])
        for start in range(min(len(words), 12) if is_wrapped else 1):
            yield " ".join(words[start:])
            yield " ".join([words[start].rpartition("/")[2], *words[start + 1 :]])
        for before, word in zip(["", *words], words, strict=False):
            is_script = re.fullmatch(r"-\w*c|eval", before) or "$(" in word or "`" in word
            if is_script and word != command:
                yield from _simple_commands(word)


def _split(command: str) -> Iterator[list[str]]:
    lexer = shlex.shlex(command, posix=True, punctuation_chars=_SEPARATORS)
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    try:
        pieces = list(lexer)
    except ValueError:  # an apostrophe in a comment or a here-document
        pieces = re.findall(r"[;&|()\n`]|[^\s;&|()`]+", re.sub(r"[\"'\\]", "", command))
    words: list[str] = []
    for piece in [*pieces, ";"]:
        if piece and not piece.strip(_SEPARATORS):
            if words:
                yield words
            words = []
        else:
            words.append(piece)
