"""Whether a reply is JSON that fits the operator's JSON Schema. No reference to another document is ever fetched."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import msgspec
from jsonschema import Draft202012Validator, SchemaError
from jsonschema.exceptions import best_match
from jsonschema.validators import validator_for
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import specification_with

from holon.core.errors import InvalidError
from holon.core.text import clip, decode, one_line, printable

LARGEST_SCHEMA = 2**18
MOST_REASONS = 5

# One that is never closed matches too, or the search would go to the end again from each later opening.
_FENCED_BLOCK = r"(?ms)^ {0,3}```\w*[ \t]*\r?\n(.*?)(?:^ {0,3}(```)[ \t\r]*$|\Z)"
_ONE_OF_EACH_TYPE: tuple[Any, ...] = (None, True, 0, "", [], {})


class Verdict(NamedTuple):
    result: str = ""  # one line of JSON, if it fits
    misfit: str = ""  # or else why not, in words that follow "the reply"


def read_schema(data: bytes) -> str:
    """The schema as one line of JSON. Raises if it is no schema, or one that could not be applied."""
    if len(data) > LARGEST_SCHEMA:
        raise InvalidError(f"it is over {LARGEST_SCHEMA // 1024} KiB; cut it down to what the reply needs")
    try:
        schema = _parsed(decode(data))
        _check(schema)
    except RecursionError:
        raise InvalidError("it is nested too deeply, or a $ref leads only back to itself; mend that") from None
    return _as_one_line(schema)


def judge(schema: str, reply: str) -> Verdict:
    """Models like to put JSON in a code block, so a reply's only block stands for the reply."""
    blocks = [block for block, closing in re.findall(_FENCED_BLOCK, reply) if closing]
    try:
        value = msgspec.json.decode(blocks[0] if len(blocks) == 1 else reply)
        errors = list(islice(_validator(json.loads(schema)).iter_errors(value), MOST_REASONS))
    except msgspec.MsgspecError as error:
        return Verdict(misfit=f"is not JSON ({error})" if reply.strip() else "holds no JSON")
    except (RecursionError, ArithmeticError, Unresolvable, re.error) as error:
        return Verdict(misfit=f"cannot be checked against the schema ({one_line(str(error), 200)})")
    if not errors:
        return Verdict(result=_as_one_line(value))
    telling = (best_match([error]) for error in errors)
    reasons = (f"at {one_line(error.json_path)}, {one_line(clip(error.message, 300), 400)}" for error in telling)
    return Verdict(misfit=f"does not fit the schema: {'; '.join(reasons)}")


def _parsed(text: str) -> Any:
    try:
        json.loads(text)  # which says where a mistake is
        return msgspec.json.decode(text)  # which takes no NaN
    except (ValueError, msgspec.MsgspecError) as error:
        raise InvalidError(f'it is not JSON ({error}); write a JSON Schema, like {{"type": "object"}}') from None


def _check(schema: Any) -> None:
    if not isinstance(schema, dict):
        raise InvalidError('it is not a JSON object; write a JSON Schema, like {"type": "object"}')
    kind = _kind_of(schema)
    try:
        kind.check_schema(schema)
    except SchemaError as error:
        cause = error.context[0] if error.context else error  # the first form that a keyword may take is the usual
        raise InvalidError(f"at {error.json_path}, {clip(cause.message, 300)}; mend the schema") from None
    if schema and not schema.keys() & kind.VALIDATORS.keys():
        remedy = 'describe the reply with "type" and "properties", and not by an example'
        raise InvalidError(f"none of its keys ({one_line(', '.join(schema))}) asks for anything; {remedy}")
    root = specification_with(kind.ID_OF(kind.META_SCHEMA)).create_resource(schema)
    for reference in _dangling(root, Registry().resolver_with_root(root)):
        remedy = 'Holon fetches nothing, so put its target in this file, under "$defs"'
        raise InvalidError(f"$ref {reference!r} leads to no schema in it; {remedy}")
    for value in _ONE_OF_EACH_TYPE:  # a circle of references shows only in use
        list(_validator(schema).iter_errors(value))


def _dangling(part: Resource[Any], resolver: Any) -> Iterator[str]:
    for keyword in ("$ref", "$dynamicRef"):
        if isinstance(part.contents, dict) and keyword in part.contents:
            try:
                target = resolver.lookup(part.contents[keyword]).contents
            except (Unresolvable, ValueError, TypeError, AttributeError):
                target = None
            if not isinstance(target, dict | bool):
                yield part.contents[keyword]
    for inner in part.subresources():
        yield from _dangling(inner, resolver.in_subresource(inner))


def _kind_of(schema: dict[str, Any]) -> Any:
    if "$schema" not in schema:
        return Draft202012Validator
    unknown: Any = None
    if not isinstance(schema["$schema"], str) or not (kind := validator_for(schema, default=unknown)):
        raise InvalidError(f"$schema {schema['$schema']!r} names no known draft; leave it out to mean 2020-12")
    return kind


def _validator(schema: dict[str, Any]) -> Any:
    return _kind_of(schema)(schema, registry=Registry())  # the default registry would download what it lacks


def _as_one_line(value: Any) -> str:
    """As JSON that `printable` leaves as it is, so that printing cannot change the value."""
    text = json.dumps(value, ensure_ascii=False)
    return text if printable(text) == text and len(text.splitlines()) == 1 else json.dumps(value)
