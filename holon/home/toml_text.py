"""TOML: read it, and change it without disturbing what a person wrote."""

import re
from contextlib import suppress
from typing import Any

from holon.core.errors import InvalidError
from holon.core.records import Values
from holon.home.lists import differences


def parse(text: str) -> Values:
    import tomllib

    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        cause, _, place = str(error).partition(" (at ")
        line = int(found[1]) if (found := re.match(r"line (\d+)", place)) else len(text.splitlines())
        if cause.startswith(("Cannot overwrite", "Cannot declare")):
            raise InvalidError("this key is set twice; keep one", line=line) from None
        raise InvalidError(f'not valid TOML ({cause}); a line reads key = "text in quotes"', line=line) from None
    except ValueError:
        raise InvalidError("a number is too long; shorten it") from None


def update(text: str, values: Values, was: Values) -> str:
    """Set keys, or remove those that are None. `was` tells which elements of a list are unchanged."""
    import tomlkit
    from tomlkit.items import Array

    document = tomlkit.parse(text)
    for key, value in values.items():
        present = document.get(key)
        if value is None:
            document.pop(key, None)
        elif isinstance(present, Array) and present and len(present) == len(was.get(key, ())):
            for start, end, elements in differences(was[key], value):
                for offset, element in enumerate(elements):
                    if start + offset < end:
                        present[start + offset] = _item(element)
                    else:
                        present.insert(start + offset, _item(element))
                for _ in range(end - start - len(elements)):
                    del present[start + len(elements)]
        else:
            document[key] = _item(value, own_line=True)
    return tomlkit.dumps(document)


def _item(value: Any, *, own_line: bool = False) -> Any:
    import tomlkit

    return tomlkit.value(_spell(value, own_line))


def _spell(value: Any, own_line: bool = False) -> str:
    import tomlkit

    match value:
        case dict():  # inline, so that a key appended by hand does not land inside the table
            return "{ " + ", ".join(f"{tomlkit.key(key).as_string()} = {_spell(value[key])}" for key in value) + " }"
        case [dict(), *_]:
            return "[\n" + "".join(f"  {_spell(element)},\n" for element in value) + "]"
        case list():
            return "[" + ", ".join(map(_spell, value)) + "]"
        case str():
            return _quote(value, own_line)
    return str(tomlkit.item(value).as_string())


def _quote(text: str, own_line: bool) -> str:
    import json

    # A JSON string is a TOML 1.0 string, but for DEL. tomlkit's own escapes include TOML 1.1's, which tomllib refuses.
    def escaped(part: str) -> str:
        return json.dumps(part, ensure_ascii=False)[1:-1].replace("\x7f", "\\u007f")

    if own_line and "\n" in text:
        return '"""\n' + "\n".join(map(escaped, text.split("\n"))) + '"""'
    return f'"{escaped(text)}"'


def put(text: str, path: list[str], value: Any) -> str:
    """Set a key that may lie in nested tables."""
    import tomlkit

    wanted, document = parse(text), tomlkit.parse(text.removesuffix("\n") + "\n" if text else "")
    for table in (wanted, document):
        for part in path[:-1]:
            table = table.setdefault(part, {} if type(table) is dict else tomlkit.table(is_super_table=True))
            if not isinstance(table, dict):
                raise InvalidError(f"{part} holds a value, not keys; set it whole")
        table[path[-1]] = value
    with suppress(InvalidError):
        if parse(updated := tomlkit.dumps(document)) == wanted:
            return updated
    # Beside dotted keys, tomlkit opens a table that swallows the lines after it.
    holder = tomlkit.inline_table()
    holder["value"] = value
    return f"{tomlkit.key(path).as_string()} = {tomlkit.item(holder['value']).as_string()}\n{text}"
