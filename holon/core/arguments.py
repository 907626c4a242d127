"""Reading a call's arguments as they were plainly meant, by the tool's JSON Schema.

Whatever is not plain is left as it is, for the tool to refuse with its reason.
"""

import json
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from typing import Any

from holon.core.errors import InvalidError
from holon.core.records import Values
from holon.core.text import squeezed, storable
from holon.core.times import parse_duration

Synonyms = Mapping[str, Sequence[str]]  # by a word in `squeezed` form, the keys or choices that it may stand for

_TRUTHS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}
_NOTHING = ("", "null", "none")
_WRAPPERS = ("arguments", "parameters", "input", "args", "params")
_JSON_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}
_LEFT_OUT = object()


def is_blank(value: Any) -> bool:
    return value in (None, "", 0, [], {})


def understood(arguments: Values, schema: Values, synonyms: Synonyms | None = None) -> Values:
    try:
        return _Reader(schema, synonyms or {}).table(_unwrapped(arguments, schema), schema)
    except (TypeError, AttributeError, RecursionError):  # a server's schema may break the rules of JSON Schema
        return arguments


def _unwrapped(arguments: Values, schema: Values) -> Values:
    """A small model may send the whole call, as `{"arguments": {…}}`."""
    if len(arguments) != 1 or not schema.get("properties") or schema.get("additionalProperties"):
        return arguments
    ((key, inner),) = arguments.items()
    return inner if key in _WRAPPERS and key not in schema["properties"] and isinstance(inner, dict) else arguments


class _Reader:
    def __init__(self, root: Values, synonyms: Synonyms) -> None:
        self.root = root
        self.synonyms = synonyms

    def table(self, given: Values, schema: Values) -> Values:
        known, read = schema.get("properties") or {}, {}
        for key, value in given.items():
            name = key if schema.get("additionalProperties") else self._meant(key, list(known)) or key
            if name != key and (name in given or name in read):  # which of the two is meant is not plain
                name = key
            is_optional = name not in (schema.get("required") or ())
            if (meant := self._value(name, value, known.get(name), is_optional)) is not _LEFT_OUT:
                read[name] = meant
        return read

    def _meant(self, word: str, choices: list[Any]) -> Any:
        """The one choice that `word` stands for, if there is just one."""
        if word in choices:
            return word
        alike = [choice for choice in choices if squeezed(str(choice)) == squeezed(word)]
        alike = alike or [choice for choice in self.synonyms.get(squeezed(word), ()) if choice in choices]
        return alike[0] if len(alike) == 1 else None

    def _value(self, key: str, value: Any, schema: Any, is_optional: bool) -> Any:
        forms = self._forms(schema)
        if not forms or any("type" not in form for form in forms):  # anything goes, as far as we can tell
            return value
        types = {form["type"] for form in forms}
        takes_any_text = any(form["type"] == "string" and "enum" not in form for form in forms)
        says_nothing = isinstance(value, str) and value.strip().lower() in _NOTHING and not takes_any_text
        fitting = [form for form in forms if _is_of_type(value, form["type"])]
        if len(fitting) > 1 or (value is None and "null" in types):
            return value
        if fitting and (meant := self._within(key, value, fitting[0])) is not None:
            return meant
        if is_optional and (value is None or says_nothing):
            return _LEFT_OUT
        if fitting:  # of the right type, but not among the choices
            return value
        for form in forms:
            if (converted := _converted(key, value, form["type"])) is not None:
                return converted if (meant := self._within(key, converted, form)) is None else meant
        return value

    def _within(self, key: str, value: Any, schema: Values) -> Any:
        """A value of the right type, with its parts understood. None if it is not among the schema's choices."""
        if isinstance(value, dict):
            return self.table(value, schema)
        if isinstance(value, list):
            return [self._value(key, element, schema.get("items"), is_optional=False) for element in value]
        return self._meant(value, schema["enum"]) if isinstance(value, str) and "enum" in schema else value

    def _forms(self, schema: Any, depth: int = 0) -> list[Values]:
        """Its alternatives, each with one type."""
        if not isinstance(schema, dict) or depth > 8:
            return [{}]
        if isinstance(reference := schema.get("$ref"), str):
            target: Any = self.root
            for step in reference.split("/")[1:]:
                target = target.get(step) if isinstance(target, dict) else None
            return self._forms(target, depth + 1)
        if alternatives := schema.get("anyOf") or schema.get("oneOf"):
            return [form for alternative in alternatives for form in self._forms(alternative, depth + 1)]
        types = schema.get("type")
        return [schema | {"type": one} for one in types] if isinstance(types, list) else [schema]


def _is_of_type(value: Any, wanted: str) -> bool:
    actual = _JSON_TYPES.get(type(value), "null")
    return actual == wanted or (actual, wanted) == ("integer", "number")


def _converted(key: str, value: Any, wanted: str) -> Any:
    """None if it does not plainly stand for a value of that type."""
    if value is None:
        return None
    if wanted == "string":
        return _as_text(key, value)
    if wanted == "boolean":
        return _TRUTHS.get(str(value).strip().lower())
    parsed = _parsed(value) if isinstance(value, str) else value
    if wanted == "array":
        return parsed if isinstance(parsed, list) else [value]
    if wanted == "integer" and isinstance(parsed, float) and abs(parsed) < 1e15:
        return round(parsed) if parsed.is_integer() or key.endswith("_ms") else None
    if wanted == "integer" and isinstance(parsed, str) and key.endswith("_ms"):
        with suppress(InvalidError):
            return parse_duration(parsed) // timedelta(milliseconds=1)
    return parsed if _is_of_type(parsed, wanted) else None


def _as_text(key: str, value: Any) -> str | None:
    if not isinstance(value, list | dict):
        return json.dumps(value)
    if isinstance(value, dict) or not all(isinstance(element, str) for element in value):
        return None
    if len(value) == 1:
        return str(value[0])
    if key == "cmd":  # a program and its arguments, unless it looks like a list of commands
        is_argv = value and " " not in value[0] and not {"&&", "||", "|", ";", ">", ">>", "<"}.intersection(value)
        return shlex.join(value) if is_argv else None
    return "\n".join(value) if key in ("plan", "done_when", "summary", "why", "verification") else None


def _parsed(text: str) -> Any:
    def refuse(constant: str) -> None:
        raise ValueError(constant)

    try:
        value = json.loads(text, strict=False, parse_constant=refuse)
        return json.loads(storable(json.dumps(value, ensure_ascii=False, allow_nan=False)))
    except (ValueError, RecursionError):
        return text
