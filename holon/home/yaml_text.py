"""YAML: read it with every scalar as text, and change it by splicing, since dumpers drop comments."""

import re
from collections.abc import Collection, Iterator
from itertools import count
from typing import Any

import yaml

from holon.core.errors import InvalidError
from holon.core.records import Values
from holon.core.text import one_line
from holon.home.lists import differences

# Both count with aliases expanded.
MOST_VALUES = 20_000
MOST_CHARACTERS = 256 * 1024
_TOO_MANY = f"the file holds over {MOST_VALUES:,} values, once its aliases are expanded; move the bulk to another file"
_TOO_LONG = f"the file's aliases expand to over {MOST_CHARACTERS // 1024} KiB of text; use fewer"


class _Loader(yaml.SafeLoader):
    """It gives up early, since a file full of short values takes seconds to read."""

    nodes = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.nodes += 1
        if self.nodes > 2 * MOST_VALUES + 1:  # each may have a key
            raise InvalidError(_TOO_MANY)
        return super().compose_node(parent, index)


def parse(text: str) -> Values:
    """Scalars stay text, so that `answer: no` and `answer: 12:30` mean what they say; the record knows the type."""
    visited, characters = count(), 0

    def text_of(node: yaml.ScalarNode) -> str:
        nonlocal characters
        if (characters := characters + len(node.value)) > MOST_CHARACTERS:
            raise InvalidError(_TOO_LONG)
        return str(node.value)

    def convert(node: yaml.Node) -> Any:
        if next(visited) > MOST_VALUES:
            raise InvalidError(_TOO_MANY)
        if isinstance(node, yaml.ScalarNode):
            return None if node.tag.endswith(":null") else text_of(node)
        if isinstance(node, yaml.SequenceNode):
            return [convert(element) for element in node.value]
        table: Values = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise InvalidError("a key must be plain text; put the value in quotes", line=key.start_mark.line + 1)
            if key.value in table:
                raise InvalidError(f"{key.value} is set twice; keep one", line=key.start_mark.line + 1)
            table[text_of(key)] = convert(value)
        return table

    root = _compose(text)
    if root is not None and not isinstance(root, yaml.MappingNode):
        raise InvalidError("the file holds no keys; a line reads key: text, with a space after the colon")
    return dict(convert(root)) if root else {}


def lost_text(text: str, prose: Collection[str]) -> Iterator[InvalidError]:
    """Where YAML has taken a part of a sentence for its own signs. `prose` names the keys that hold sentences."""
    lines = re.split(r"\r\n|[\n\r\x85\u2028\u2029]", text)  # as the parser counts them
    aliases = set(re.findall(r"\*([\w-]+)", text))

    def rest_of_line(mark: Any) -> str:
        return str(lines[mark.line][mark.column : mark.column + 200])  # one line may hold thousands of values

    for key, node in _plain_scalars(_compose(text), "", prose):
        before, after = rest_of_line(node.start_mark), rest_of_line(node.end_mark)
        if re.match(r" #[^\s#]", after):  # a real comment has a space after the sign, or is set off by several
            cut = f"YAML takes {one_line(after, 40)!r} for a comment, so the text is cut short"
            remedy = "put it all in quotes, or if it is a comment, put a space after the #"
            yield InvalidError(f"{key}: {cut}; {remedy}", line=node.end_mark.line + 1)
        elif (sign := re.match(r"![^!\s]*(?!\S)|&(\S+)", before)) and sign[1] not in aliases:
            cut = f"YAML drops {one_line(sign[0], 40)!r} from the start of the text"
            yield InvalidError(f"{key}: {cut}; put it all in quotes", line=node.start_mark.line + 1)


def _plain_scalars(node: yaml.Node | None, key: str, wanted: Collection[str]) -> Iterator[tuple[str, yaml.Node]]:
    if isinstance(node, yaml.MappingNode):
        for name, value in node.value:
            if name.value in (*wanted, "wait"):
                yield from _plain_scalars(value, name.value, wanted)
    elif isinstance(node, yaml.SequenceNode):
        for element in node.value:
            yield from _plain_scalars(element, key, wanted)
    elif isinstance(node, yaml.ScalarNode) and not node.style:
        yield key, node


def update(text: str, values: Values, was: Values) -> str:
    """Set keys, or remove those that are None. `was` tells which elements of a list are unchanged."""
    for key, value in values.items():
        text = _set(text, key, value, was.get(key))
    return text


def rewrite(values: Values) -> str:
    return "".join(_entry(key, value, "") for key, value in values.items() if value is not None)


def _compose(text: str) -> yaml.Node | None:
    try:
        node: yaml.Node | None = yaml.compose(text, _Loader)
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark if "quoted" in (error.context or "") else error.problem_mark
        raise InvalidError(_why_invalid(error, text), line=mark.line + 1 if mark else 0) from None
    except (yaml.YAMLError, ValueError):
        raise InvalidError("not valid YAML (it holds a character that YAML forbids); remove it") from None
    return node


def _why_invalid(error: yaml.MarkedYAMLError, text: str) -> str:
    index = error.problem_mark.index if error.problem_mark else 0
    start = _line_start(text, index)
    line = text[start:].partition("\n")[0]
    if text[index : index + 1] == "\t" or line.lstrip(" ").startswith("\t"):
        return "this line has a tab, which YAML does not allow there; use spaces"
    if "another document" in (error.problem or ""):
        return "a second document starts here, and a file holds one; remove the ---, or give the rest a file of its own"
    if re.fullmatch(r" +\w+", text[start:index]):
        return "this key is indented differently from those above it; line them up, or if it is text, put it in quotes"
    return f"not valid YAML ({error.problem}); put text that holds ': ' or starts with a sign in quotes"


def _set(text: str, key: str, value: Any, was: Any) -> str:
    root = _compose(text)
    assert isinstance(root, yaml.MappingNode)
    indent = " " * root.value[0][0].start_mark.column
    found = next(((name, node) for name, node in root.value if name.value == key), None)
    if found is None:
        end = root.end_mark.index
        return text if value is None else text[:end] + _entry(key, value, indent) + text[end:]
    name, node = found
    if _is_block_list(node) and value and len(node.value) == len(was or ()):
        return _splice_list(text, node, was, value)
    start, end = _line_start(text, name.start_mark.index), _line_end(text, node)
    if value is None:
        return text[:start] + text[end:]
    if _is_one_line(node) and "\n" not in (spelled := _spell(value, getattr(node, "style", None))):
        space = "" if text[node.start_mark.index - 1].isspace() else " "
        return text[: node.start_mark.index] + space + spelled + text[node.end_mark.index :]
    return text[:start] + _entry(key, value, indent) + text[end:]


def _splice_list(text: str, node: yaml.Node, was: list[Any], value: list[Any]) -> str:
    indent = " " * node.start_mark.column
    spans = [
        (_line_start(text, text.rindex("-", 0, element.start_mark.index)), _line_end(text, element))
        for element in node.value
    ]
    for first, last, elements in differences(was, value):
        lines = [f"{indent}- {_spell(element, inside=True)}\n" for element in elements]
        replaced = spans[first:last]
        at = spans[last - 1][1] if last else spans[0][0]
        text = text[:at] + "".join(lines[len(replaced) :]) + text[at:]
        for index, (start, end) in reversed(list(enumerate(replaced))):  # one by one: comments between them stay
            text = text[:start] + (lines[index] if index < len(lines) else "") + text[end:]
    return text


def _entry(name: str, value: Any, indent: str) -> str:
    key = _spell(name, inside=True)
    if isinstance(value, list) and any(isinstance(element, dict) for element in value):
        return f"{indent}{key}:\n" + "".join(f"{indent}  - {_spell(element, inside=True)}\n" for element in value)
    return f"{indent}{key}: " + re.sub(r"\n(?=.)", f"\n{indent}", _spell(value)) + "\n"


def _spell(value: Any, style: str | None = None, *, inside: bool = False) -> str:
    """One line, or a literal block for text of several."""
    if isinstance(value, dict):
        pairs = (f"{_spell(key, inside=True)}: {_spell(entry, inside=True)}" for key, entry in value.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(_spell(element, inside=True) for element in value) + "]"
    if isinstance(value, str) and not value.isprintable():
        lines = value.removesuffix("\n").split("\n")
        if not inside and all(map(str.isprintable, lines)) and lines[0][:1].strip() and lines[-1].strip():
            return ("|" if value.endswith("\n") else "|-") + "".join(f"\n  {line}" if line else "\n" for line in lines)
        style = '"'
    quoting = style if isinstance(value, str) else None
    if inside or quoting:
        return _dump([value], quoting).strip()[1:-1]
    return _dump({"k": value}, None, flow=False).strip().removeprefix("k: ")


def _dump(value: Any, style: str | None, *, flow: bool = True) -> str:
    return yaml.safe_dump(value, default_style=style, default_flow_style=flow, allow_unicode=True, width=2**30)


def _is_block_list(node: yaml.Node) -> bool:
    return isinstance(node, yaml.SequenceNode) and not node.flow_style


def _is_one_line(node: yaml.Node) -> bool:
    is_block = isinstance(node, yaml.CollectionNode) and not node.flow_style
    return node.start_mark.line == node.end_mark.line and not is_block


def _line_start(text: str, index: int) -> int:
    return text.rfind("\n", 0, index) + 1


def _line_end(text: str, node: yaml.Node) -> int:
    """Past the last line that holds part of `node`; a block's own end mark lies beyond the comments after it."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    return text.index("\n", len(text[: node.end_mark.index].rstrip())) + 1
