"""TOML: read it, and change it without disturbing what a person wrote."""

import re
from contextlib import suppress
from typing import Any

from holon.core.errors import InvalidError
from holon.core.records import Values
from holon.home.lists import differences

# Each may lack its end, so that none is searched for twice.
_STRING_OR_COMMENT = "|".join(
    (r'(?s:"{3}(?:\\.|.)*?(?:"{3,5}|\Z))', r"(?s:'{3}.*?(?:'{3,5}|\Z))", r'"(?:\\.|[^"\n])*+"?', r"'[^'\n]*'?", "#.*")
)


def has_key_longer_than(parts: int, text: str) -> bool:
    """To be asked before parsing, since tomllib takes minutes over a key of very many dotted parts."""
    if text.count(".") < 10 * parts:  # too few to matter
        return False
    return re.search(rf"(?:\.[\w \t-]++){{{parts}}}", re.sub(_STRING_OR_COMMENT, "_", text)) is not None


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


def new(values: Values) -> str:
    return "".join(f"{_line(key, value)}\n" for key, value in values.items() if value is not None)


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
            document[key] = _item(value, multiline=True)
    return tomlkit.dumps(document)


def _item(value: Any, *, multiline: bool = False) -> Any:
    """tomlkit's own escapes include TOML 1.1's, which tomllib refuses, so it is given values already spelled."""
    import tomlkit

    return tomlkit.value(_spell(value, multiline=multiline))


def _line(key: str, value: Any, *, multiline: bool = True) -> str:
    """`key = value`. Tables are inline, so that a key appended by hand does not land inside one."""
    import tomli_w

    if isinstance(value, dict | list):
        return f"{key} = {_spell(value)}"  # only a record's fields hold these, and their names need no quotes
    multiline &= isinstance(value, str) and "\r" not in value  # which tomli-w would drop from text of several lines
    return tomli_w.dumps({key: value}, multiline_strings=multiline).removesuffix("\n")


def _spell(value: Any, *, multiline: bool = False) -> str:
    match value:
        case dict():
            return "{ " + ", ".join(_line(key, entry, multiline=False) for key, entry in value.items()) + " }"
        case [dict(), *_]:
            return "[\n" + "".join(f"  {_spell(element)},\n" for element in value) + "]"
        case list():
            return "[" + ", ".join(map(_spell, value)) + "]"
    return _line("value", value, multiline=multiline).removeprefix("value = ")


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


def remove(text: str, path: list[str]) -> str:
    """Take out a key or a table that lies in nested tables."""
    import tomlkit

    table: Any
    table = document = tomlkit.parse(text)
    for part in path[:-1]:
        table = table[part]
    del table[path[-1]]
    return tomlkit.dumps(document)
