"""What every view is: a typed record, whose fields are the keys of its JSON."""

from pathlib import Path
from typing import Any, ClassVar

from msgspec import Struct

from holon.core.records import Record, Values, plain, to_values


class Info(Struct, kw_only=True):
    inlined: ClassVar[str] = ""  # a field whose own keys take its place in the JSON


def as_json(value: Any) -> Any:
    """A view, or plain values that hold views, as `--json`, the API and the tools give them."""
    match value:
        case Record():
            return plain(value)
        case Struct():
            return fields_as_json(value)
        case list():
            return [as_json(element) for element in value]
        case dict():
            return {key: as_json(element) for key, element in value.items()}
        case Path():
            return str(value)
    return plain(value)


def fields_as_json(view: Struct, *only: str) -> Values:
    values: Values = {}
    for name in view.__struct_fields__:
        value = getattr(view, name)
        if isinstance(view, Info) and name == view.inlined:
            values |= to_values(value, everything=True) if isinstance(value, Record) else value
        else:
            values[name] = as_json(value)
    return {key: values[key] for key in only} if only else values
