"""One TOML or YAML file that a person may have written, in whatever encoding their editor chose."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from holon.core.errors import HolonError, InvalidError
from holon.core.records import R, Record, Values, build, every_error, idle_keys, plain
from holon.core.text import decode, sniff_encoding
from holon.home import toml_text
from holon.home.layout import tilde
from holon.system import durable

SUFFIXES = (".toml", ".yaml", ".yml")
PROSE = ("objective", "summary", "done_when", "plan", "todo_list", "text", "blocked_by", "question", "answer", "reason")
LARGEST = 256 * 1024
DEEPEST = 20
MOST_PROBLEMS = 50  # of one file; each takes a search through the text
LONGEST_PROBLEM = 1000  # characters, since it may quote a value

BARE_RETURNS = "lines end in a bare carriage return; save the file with Unix line endings"
# Why a file does not parse, where the parser's own words would mislead.
_HIDDEN_CAUSES = {
    r"^<{7} ": "the file holds conflict markers; resolve the merge",
    r"\A\s*+```": "the file starts with a Markdown fence; remove both lines of backticks",
    r"\A[^\n]*\r[^\n]": BARE_RETURNS,
    r"^[\w \t-]*+[=:]? *+\xa0": "this line has a no-break space, as pasted text may; type a plain one",
    r"^[\w \t-]*+= *+\[? *+[\u201c\u2018]": "this line has curly quotes, as pasted text may; type straight ones",
}


class Problem(NamedTuple):
    path: Path
    line: int
    message: str

    def __str__(self) -> str:
        return f"{tilde(self.path)}:{self.line}: {self.message}"


class UnreadableError(HolonError):
    def __init__(self, *problems: Problem) -> None:
        super().__init__(str(problems[0]))
        self.problems = list(problems)


def read(path: Path, kind: type[R], *, strict: bool) -> tuple[R, list[Problem]]:
    """The record in a file. Unless `strict`, a person's own keys are let be, with a warning for a likely slip."""
    try:
        data = durable.read_regular(path, LARGEST)
    except InvalidError as error:
        raise UnreadableError(_problem(path, "", error)) from None
    except OSError as error:
        if isinstance(error, FileNotFoundError) and not path.is_symlink():
            raise
        raise UnreadableError(Problem(path, 1, f"{error.strerror}; make it a file that you can read")) from None
    return _record_in(data, path, kind, strict)


@lru_cache(maxsize=16)  # the settings are read afresh several times in each step
def _record_in(data: bytes, path: Path, kind: type[R], strict: bool) -> tuple[R, list[Problem]]:
    text = ""
    try:
        text = _text_of(data)
        values = _parse(path, text)
    except InvalidError as error:
        raise UnreadableError(_problem(path, text, error)) from None
    slips = () if strict else islice(chain(idle_keys(kind, values), _lost_text(path, text)), MOST_PROBLEMS)
    warnings = list(dict.fromkeys(_problem(path, text, slip) for slip in slips))
    try:
        return build(kind, values, strict=strict), warnings
    except InvalidError:
        errors = islice(every_error(kind, values, strict=strict), MOST_PROBLEMS)
        problems = (_problem(path, text, error) for error in errors)
        raise UnreadableError(*sorted({*problems, *warnings})) from None


def _lost_text(path: Path, text: str) -> Iterable[InvalidError]:
    if _is_toml(path) or not re.search("[#!&]", text):
        return []
    from holon.home import yaml_text

    return yaml_text.lost_text(text, PROSE)


def problem_at(path: Path, key: str, message: str) -> Problem:
    return _problem(path, decode(path.read_bytes()) if path.is_file() else "", InvalidError(message, key))


def create(path: Path, values: Values) -> None:
    durable.write(path, toml_text.new(values).encode())


def change(path: Path, kind: type[Record], values: Values, was: Values) -> None:
    """Write each key that still says what it `was`. A file that is gone or unreadable is left as it is."""

    def edit(data: bytes) -> bytes:
        written = _parse(path, _text_of(data))
        record = build(kind, written, strict=False)
        due = {
            key: value
            for key, value in values.items()
            if plain(getattr(record, key)) == was[key] and (value != was[key] or key not in written)
        }
        return with_text_edited(data, lambda text: _update(path, text, kind, due, was)) if due else data

    try:
        durable.revise(path, edit, LARGEST)
    except (InvalidError, FileNotFoundError):
        return


def with_text_edited(data: bytes, edit: Callable[[str], str]) -> bytes:
    """A file's bytes after `edit`. They keep their encoding, and their CRLF line endings, which `edit` does not see."""
    text = _text_of(data)
    if "\r\n" in text and not re.search(r"(?<!\r)\n", text):
        edited = edit(text.replace("\r\n", "\n")).replace("\n", "\r\n")
    else:
        edited = edit(text)
    mark, encoding = sniff_encoding(data)
    return mark + edited.encode(encoding)


def require_parsable(path: Path, data: bytes) -> None:
    """Before an edit by command. Its values may be wrong, since the edit may be what mends them."""
    try:
        _parse(path, _text_of(data))
    except InvalidError as error:
        raise InvalidError(str(_problem(path, "", error))) from None


def _update(path: Path, text: str, kind: type[Record], values: Values, was: Values) -> str:
    whole_lines = text.removesuffix("\n") + "\n"
    if _is_toml(path):
        return toml_text.update(whole_lines, values, was)
    from holon.home import yaml_text

    wanted = _parse(path, text) | values
    with suppress(InvalidError, ValueError):
        spliced = yaml_text.update(whole_lines, values, was)
        if build(kind, yaml_text.parse(spliced), strict=False) == build(kind, wanted, strict=False):
            return spliced
    return yaml_text.rewrite(wanted)  # splicing fails on anchors, and on a document in flow style


def _is_toml(path: Path) -> bool:
    return path.suffix.lower() == ".toml"


def _text_of(data: bytes) -> str:
    try:
        return decode(data, "strict")
    except UnicodeDecodeError as error:
        raise InvalidError(
            "this is not UTF-8; save the file as UTF-8", line=data.count(b"\n", 0, error.start) + 1
        ) from None


def _parse(path: Path, text: str) -> dict[str, Any]:
    too_deep = InvalidError(f"values are nested over {DEEPEST} deep; flatten them")
    try:
        if _is_toml(path):
            if toml_text.has_key_longer_than(DEEPEST, text):
                raise too_deep
            values = toml_text.parse(text)
        else:
            from holon.home import yaml_text

            values = yaml_text.parse(text)
        if _depth(values) > DEEPEST:
            raise too_deep
        return values
    except RecursionError:
        raise too_deep from None
    except InvalidError as error:
        for pattern, message in _HIDDEN_CAUSES.items():
            if found := re.search(pattern, text, re.MULTILINE):
                raise InvalidError(message, line=text.count("\n", 0, found.start()) + 1) from None
        raise error


def _depth(value: Any) -> int:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else None
    return 0 if inner is None else 1 + max(map(_depth, inner), default=0)


def _problem(path: Path, text: str, error: InvalidError) -> Problem:
    """At the error's own line, or else where the parts of its dotted key stand, each after the one before."""
    start = 0
    for key in filter(None, error.key[:LONGEST_PROBLEM].split(".")[:DEEPEST]):
        as_a_key = re.compile(rf"(?:^|[\[{{,.-])[ \t\"']*+({re.escape(key)})[ \t\"']*+[=:\].]", re.MULTILINE)
        if found := as_a_key.search(text, start):
            start = found.start(1)
    message = str(error)
    if len(message) > LONGEST_PROBLEM:  # the cause is at its start, and the remedy at its end
        message = f"{message[: LONGEST_PROBLEM // 2]}…{message[-LONGEST_PROBLEM // 2 :]}"
    return Problem(path, error.line or text.count("\n", 0, start) + 1, message)
