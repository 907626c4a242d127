"""What an agent may do. The patterns guard against mistakes: a shell has too many ways to hide a command."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Literal

from holon.core import shell_words
from holon.core.errors import HolonError
from holon.core.records import Record

SandboxKind = Literal["bubblewrap"]

WEB_TOOLS = ("WebFetch", "WebSearch")

LONGEST_COMMAND = 2**20
MOST_READINGS = 6  # of a command of that length, since each script inside it is read once more
_SUBSTITUTION = r"\$\([^()]*\)|`[^`]*`"
_LEADING_WORDS = {"sudo", "env", "command", "exec", "eval", "nohup", "time", "nice", "timeout", "xargs"}
_LEADING_WORDS |= {"!", "{", "if", "then", "elif", "else", "while", "until", "do"}
_GIT_OPTIONS_WITH_VALUES = {"-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env", "--attr-source"}
_MOST_LEADING_WORDS = 40  # among which options are passed over


class Permissions(Record, frozen=True, kw_only=True):
    tools: list[str] | None = None  # patterns; None for all
    deny: list[str] = []
    ask: list[str] = []
    sandbox: SandboxKind | None = None
    network: bool = False  # whether the sandbox has one
    readable: list[str] = []  # further paths that the sandbox shows
    repository: bool = True  # whether git in the sandbox reaches a repository that lies beyond the workspace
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
    commands = list(_simple_commands(command)) if patterns else []
    return next((pattern for pattern in patterns if any(_matches(words, pattern) for words in commands)), None)


def _matches(words: list[str], pattern: str) -> bool:
    """Options may stand before each of the pattern's words: `git -C repo push` matches `git push*`."""
    if fnmatchcase(" ".join(words), pattern):
        return True
    places = {0}  # where in `words` the rest of the pattern may begin
    part, _, rest = pattern.partition(" ")
    while places and rest:
        places = _past_options(words, {place + 1 for place in places if fnmatchcase(words[place], part)})
        if any(fnmatchcase(" ".join(words[place:]), rest) for place in places):
            return True
        part, _, rest = rest.partition(" ")
    return False


def _past_options(words: list[str], starts: set[int]) -> set[int]:
    """Each place that can be reached from `starts` by passing only options. The word after one may be its value."""
    places, is_git = set(starts), words[0].rpartition("/")[2] == "git"
    for place, word in enumerate(words[:_MOST_LEADING_WORDS]):
        if place in places and word.startswith(("-", "+")):
            if is_git and starts == {1}:
                places.add(place + 2 if word in _GIT_OPTIONS_WITH_VALUES else place + 1)
            else:
                places |= {place + 1} if "=" in word else {place + 1, place + 2}
    return {place for place in places if place < len(words)}


def _simple_commands(command: str) -> Iterator[list[str]]:
    for words in _commands_at_any_depth(command):
        # Behind `sudo -u x`, `FOO=1` or `>log`, the command may start at any word.
        is_wrapped = words[0] in _LEADING_WORDS or re.match(r"\w+=|\d*[<>]", words[0])
        for start in range(min(len(words), 12) if is_wrapped else 1):
            yield words[start:]
            if "/" in words[start]:
                yield [words[start].rpartition("/")[2], *words[start + 1 :]]


def _commands_at_any_depth(command: str) -> Iterator[list[str]]:
    scripts, seen, room = [command], {command}, MOST_READINGS * LONGEST_COMMAND
    while scripts:
        script = scripts.pop()
        if len(script) > LONGEST_COMMAND or (room := room - len(script)) < 0:
            raise HolonError(
                "not run: the command is too long or too deeply nested to be checked against the operator's patterns; "
                "shorten it, and for long text, write it to a file with WriteFile"
            )
        commands, inner = shell_words.read(script)
        inner.append(re.sub(_SUBSTITUTION, "$_", script))  # or `git -C $(pwd) push` would be read only in pieces
        for words in commands:
            yield words
            inner += _scripts_among(words)
        scripts += set(inner) - seen
        seen.update(inner)


def _scripts_among(words: list[str]) -> Iterator[str]:
    for before, word in zip(["", *words], words, strict=False):
        if "$(" in word or "`" in word or re.fullmatch(r"-\w*c|eval", before):
            yield word
