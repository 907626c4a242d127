"""Typed records from loosely written values, and back.

Files, tool arguments and requests all pass through `build`, so they forgive the same things and give the same errors.
"""

import re
from collections.abc import Iterator, Mapping
from copy import deepcopy
from datetime import date, datetime, time, timedelta
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, ClassVar, Literal, TypeVar, Union, get_args, get_origin

from msgspec import NODEFAULT, Struct
from msgspec.structs import FieldInfo, astuple, fields

from holon.core.errors import InvalidError, closest
from holon.core.text import one_line, squeezed, storable
from holon.core.times import format_duration, format_instant, parse_duration, parse_instant

Values = dict[str, Any]
R = TypeVar("R", bound="Record")

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Record(Struct, frozen=True, kw_only=True, omit_defaults=True):
    other_spellings: ClassVar[dict[str, str]] = {}  # keys that other programs have, each with what to write instead
    needless: ClassVar[str] = ""  # such keys with a value that only says what holds anyway, like "enabled=true"

    @classmethod
    def from_bare_value(cls, value: Any) -> Any:
        """What a value that is not a table stands for."""
        return value


@cache
def fields_of(kind: type[Record]) -> dict[str, FieldInfo]:
    return {field.name: field for field in fields(kind)}


def build(kind: type[R], values: Mapping[str, Any], *, strict: bool = True, where: str = "") -> R:
    """Check `values` against `kind`. An unknown key is an error if `strict`, and is passed over otherwise."""
    known = fields_of(kind)
    given = {key: value for key, value in values.items() if value is not None}
    unknown = [key for key in given if key not in known]
    if strict and unknown:
        raise unknown_key(unknown[0], kind, where)
    for name, field in known.items():
        if field.required and name not in given:
            if misspelt := closest(name, unknown):
                raise unknown_key(misspelt, kind, where)
            raise InvalidError(f"{where}{name} is missing; add it", where.rstrip("."))
    return kind(**{key: _coerce(given[key], known[key].type, where + key, strict) for key in known if key in given})


def every_error(kind: type[Record], values: Mapping[str, Any], *, strict: bool) -> Iterator[InvalidError]:
    """`build` stops at the first; this goes on, by leaving out each value that was wrong."""
    errors: list[InvalidError] = []
    remaining = deepcopy(dict(values))
    while True:
        try:
            build(kind, remaining, strict=strict)
            return
        except InvalidError as error:
            *parents, last = error.key.split(".")
            table: Any = remaining
            for parent in parents:
                table = table.get(parent) if isinstance(table, dict) else None
            if not (isinstance(table, dict) and last in table):  # something is missing, perhaps by our own doing
                table, last = remaining, parents[0] if parents else ""
            is_our_doing = any(earlier.key.startswith(f"{error.key}.") for earlier in errors)
            if (last in table and not is_our_doing) or not errors:
                errors.append(error)
                yield error
            if last not in table:
                return
            del table[last]


def unknown_key(key: str, kind: type[Record], where: str = "") -> InvalidError:
    likely = closest(key.lower(), fields_of(kind))
    remedy = f"did you mean {likely!r}?" if likely else "use one of " + (", ".join(fields_of(kind)) or "none")
    return InvalidError(f"unknown key {where + key!r}; {_other_spelling(key, kind) or remedy}", where + key)


def idle_keys(kind: type[Record], values: Mapping[str, Any], where: str = "") -> Iterator[InvalidError]:
    """The unknown keys that were plainly meant to do something. Any other is a person's own, and is let be."""
    known = fields_of(kind)
    for key, value in values.items():
        if key in known:
            yield from _idle_keys_within(kind, key, value, where)
        elif not _is_needless(kind, key, value) and (_other_spelling(key, kind) or closest(key.lower(), known)):
            yield unknown_key(key, kind, where)


def _idle_keys_within(outer: type[Record], key: str, value: Any, where: str) -> Iterator[InvalidError]:
    inner, origin = _shape(fields_of(outer)[key].type)
    if origin is list:
        inner = get_args(inner)[0]
    if not (isinstance(inner, type) and issubclass(inner, Record)):
        return
    for table in value if isinstance(value, list) else [value]:
        if isinstance(table, dict):
            # In TOML, a line that is added at the end of a file lands in its last table.
            astray = [name for name in table if name in fields_of(outer) and name not in fields_of(inner)]
            for name in astray:
                yield InvalidError(f"{name} does nothing inside {key}; move it to the top", f"{key}.{name}")
            yield from idle_keys(inner, {name: table[name] for name in table if name not in astray}, f"{where}{key}.")


def _other_spelling(key: str, kind: type[Record]) -> str | None:
    return next((remedy for other, remedy in kind.other_spellings.items() if squeezed(other) == squeezed(key)), None)


def _is_needless(kind: type[Record], key: str, value: Any) -> bool:
    word = str(value).lower()
    return f"{key}={_BOOLEANS.get(word, word)}".lower() in kind.needless.split()


def spellings(keys_by_remedy: Mapping[str, str]) -> dict[str, str]:
    """For `Record.other_spellings`. Each remedy has its keys in one text, with spaces between."""
    return {key: remedy for remedy, keys in keys_by_remedy.items() for key in keys.split()}


def at_least(least: int, value: int, key: str) -> None:
    if value < least:
        raise InvalidError(f"{key}: {value} is too small; give {least} or more, or remove the key", key)


def to_values(record: Record, *, everything: bool = False) -> Values:
    """The record as its file would say it: without defaults, unless `everything` is wanted."""
    pairs = zip(_defaults(type(record)).items(), astuple(record), strict=True)
    return {name: plain(value) for (name, default), value in pairs if everything or value != default}


def plain(value: Any) -> Any:
    match value:
        case str():
            return value
        case Record():
            return to_values(value)
        case list():
            return [plain(element) for element in value]
        case dict():
            return {key: plain(element) for key, element in value.items()}
        case timedelta():
            return format_duration(value)
        case datetime():
            return format_instant(value)
    return value


def bare_type(annotation: Any) -> Any:
    """`annotation` without its description, and without None."""
    if get_origin(annotation) is Annotated:
        return bare_type(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        return bare_type(next(member for member in get_args(annotation) if member is not NoneType))
    return annotation


@cache
def _defaults(kind: type[Record]) -> Values:
    return {
        name: field.default if field.default_factory is NODEFAULT else field.default_factory()
        for name, field in fields_of(kind).items()
    }


@cache
def _shape(annotation: Any) -> tuple[Any, Any]:
    kind = bare_type(annotation)
    return kind, get_origin(kind)


def _coerce(value: Any, annotation: Any, key: str, strict: bool) -> Any:
    kind, origin = _shape(annotation)
    if kind is Any:
        return value
    if origin is list:
        if value == "":
            return []
        elements = value if isinstance(value, list) else [value]
        return [_coerce(element, get_args(kind)[0], key, strict) for element in elements if element is not None]
    if origin is dict:
        entries = _table(value, key).items()
        return {name: _coerce(entry, get_args(kind)[1], f"{key}.{name}", strict) for name, entry in entries}
    if origin is None and issubclass(kind, Record):
        table = value if isinstance(value, dict) else kind.from_bare_value(value)
        return build(kind, _table(table, key), strict=strict, where=f"{key}.")
    try:
        return _scalar(value, kind)
    except InvalidError as error:
        raise InvalidError(f"{key}: {error}", key) from None


def _table(value: Any, key: str) -> Values:
    if not isinstance(value, dict):
        raise InvalidError(f"{key}: {one_line(repr(value), 40)} is not a table; write keys and their values", key)
    return value


def _scalar(value: Any, kind: Any) -> Any:
    if type(value) is kind is bool or (type(value) is kind is int and abs(value) < 10**18):
        return value
    text = _as_text(value)
    if kind is str or text in get_args(kind):
        return text
    if kind in (timedelta, datetime):
        return parse_duration(text) if kind is timedelta else parse_instant(text)
    word = text.strip().lower()
    shown = repr(one_line(text, 40))
    if get_origin(kind) is Literal:
        choice = re.sub(r"[\s-]+", "_", word).replace("canceled", "cancelled")
        for allowed in get_args(kind):
            if choice == allowed.replace("-", "_"):
                return allowed
        raise InvalidError(f"{shown} is not allowed; use one of {', '.join(get_args(kind))}")
    if kind is bool:
        if word not in _BOOLEANS:
            raise InvalidError(f"{shown} is neither true nor false; use one of them")
        return _BOOLEANS[word]
    if kind is int:
        if not re.fullmatch(r"[+-]?[0-9](_?[0-9]){0,17}(\.0)?", word):
            raise InvalidError(f"{shown} is not a whole number; write digits only")
        return int(word.removesuffix(".0"))
    if not re.fullmatch(r"([0-9]{1,12}\.?[0-9]*|\.[0-9]+)(e-[0-9]+)?", word):
        raise InvalidError(f"{shown} is not an amount; write it like 2.50")
    return float(word)


def _as_text(value: Any) -> str:
    match value:
        case str():
            return storable(value)
        case bool():
            return str(value).lower()
        case int() | float() | date() | time():
            return str(value)
        case timedelta():
            return format_duration(value)
    raise InvalidError("one value is needed here, not a list or a table; if it is text, put it in quotes")
