"""JSON Schemas from the records."""

from datetime import datetime, timedelta
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints

from msgspec import Struct

from holon.core.records import Record, Values, bare_type, fields_of

_SCALARS: dict[Any, Values] = {
    str: {"type": "string"},
    int: {"type": "integer"},
    float: {"type": "number"},
    bool: {"type": "boolean"},
    timedelta: {"type": "string", "examples": ["90s", "10m", "1h30m"]},
    datetime: {"type": "string", "examples": ["2027-03-04 09:00"]},
    Any: {},
}


class ToolSpec(Struct, frozen=True):
    """A tool as a model is told of it."""

    name: str
    description: str
    parameters: Values  # a JSON Schema


def schema_of(annotation: Any, *, for_files: bool = False) -> Values:
    """In its plainest form: every model request pays for the tools', and some servers know no `$ref` or `anyOf`."""
    if get_origin(annotation) is Annotated:
        inner, description = get_args(annotation)
        return schema_of(inner, for_files=for_files) | {"description": description}
    kind = bare_type(annotation)
    if get_origin(kind) is Literal:
        return {"type": "string", "enum": list(get_args(kind))}
    if get_origin(kind) is list:
        return {"type": "array", "items": schema_of(get_args(kind)[0], for_files=for_files)}
    if get_origin(kind) is dict:
        return {"type": "object", "additionalProperties": schema_of(get_args(kind)[1], for_files=for_files)}
    if kind in _SCALARS:
        return _SCALARS[kind]
    hints = get_type_hints(kind, include_extras=True)
    schema: Values = {
        "type": ["object", "string"] if for_files and _takes_bare_text(kind) else "object",
        "properties": {name: schema_of(hints[name], for_files=for_files) for name in fields_of(kind)},
    }
    required = [name for name, field in fields_of(kind).items() if field.required]
    return schema | {"required": required} if required else schema


def _takes_bare_text(kind: type[Record]) -> bool:
    return isinstance(kind.from_bare_value(""), dict)
