"""The front matter of a SKILL.md, read as its author meant it.

Much of it in the wild is not valid YAML, and three keys are all that matter. So it is read line by line, which
also spares every wake the import of YAML.
"""

import re
from contextlib import suppress
from typing import NamedTuple

from holon.core.errors import InvalidError
from holon.core.text import one_line, storable

LONGEST_NAME, LONGEST_DESCRIPTION = 64, 1024  # as the Agent Skills specification has them
HOW_IT_STARTS = "a skill starts with name: and description: between two lines of ---; add them"

_OPENING = re.compile(r"(?:\s|<!--(?:(?!-->).)*-->)*---[ \t]*(?:#[^\n]*)?\n", re.DOTALL)
_CLOSING = re.compile(r"^(?:---|\.\.\.[ \t]*$)", re.MULTILINE)
_KEY = re.compile(r"""["']?([\w.-]+)["']?[ \t]*:(?!//)(.*)""")
_BLOCK_HEADER = re.compile(r"[|>][+\-\d]{0,2}[ \t]*(?:#[^\n]*)?(?:\n|$)")
_COMMENT_LINES = re.compile(r"(?:\s*#(?:[ \t][^\n]*)?(?:\n|$))*")
_QUOTED = re.compile(r"""(?:"((?:[^"\\]|\\.)*)"|'((?:[^']|'')*)')(?:\s+#[^\n]*(?![^\n]))*""", re.DOTALL)
_ESCAPE = re.compile(r"""\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5}|\n[ \t]*|["\\/ nrt])""")


class FrontMatter(NamedTuple):
    name: str  # "" if it gives none
    description: str
    is_for_the_model: bool


def block_in(text: str) -> str | None:
    """What stands between the two lines of ---, if both are in `text`."""
    text = re.sub(r"\r\n?", "\n", text)
    opening = _OPENING.match(text)
    closing = _CLOSING.search(text, opening.end()) if opening else None
    return text[opening.end() : closing.start()] if opening and closing else None


def parse(block: str) -> FrontMatter:
    written = _entries(block)
    values = {key: _value(text) for key, text in written.items()}
    has_anchor_or_tag = any(text.lstrip().startswith(("&", "*", "!")) for text in written.values())
    if has_anchor_or_tag or block.lstrip().startswith("{"):
        values |= _as_yaml(block)
    if not (description := one_line(storable(values.get("description", "")), LONGEST_DESCRIPTION)):
        raise InvalidError(HOW_IT_STARTS)
    name = one_line(storable(_without_comment(values.get("name", ""))), LONGEST_NAME)
    is_disabled = _without_comment(values.get("disable-model-invocation", "")).lower() in ("true", "yes", "on", "1")
    return FrontMatter(name, description, is_for_the_model=not is_disabled)


def _entries(block: str) -> dict[str, str]:
    """The text after each key of the top level, up to the next one. Of a key that is given twice, the first counts."""
    entries: dict[str, list[str]] = {}
    lines: list[str] = []
    margin: int | None = None
    for line in block.split("\n"):
        indent = len(line) - len(line.lstrip())
        is_at_margin = margin is None or indent <= margin
        if is_at_margin and (found := _KEY.fullmatch(line.lstrip())):
            margin, lines = indent, [found[2]]
            entries.setdefault(_normal(found[1]), lines)
        elif not (is_at_margin and line.lstrip().startswith("#")):
            lines.append(line)
    return {key: "\n".join(lines) for key, lines in entries.items()}


def _normal(key: str) -> str:
    return key.lower().replace("_", "-")


def _value(written: str) -> str:
    """Unlike YAML, this keeps a # in the middle of plain text, as in "fixes issue #12"."""
    text = _COMMENT_LINES.sub("", written, count=1).strip()
    if header := _BLOCK_HEADER.match(text):
        return text[header.end() :].strip()
    if quoted := _QUOTED.fullmatch(text):
        return quoted[2].replace("''", "'") if quoted[1] is None else _ESCAPE.sub(_unescaped, quoted[1])
    return "" if text in ("~", "null", "[]", "{}") else text


def _unescaped(escape: re.Match[str]) -> str:
    kind, digits = escape[1][0], escape[1][1:]
    if kind in "xuU":
        return chr(int(digits, 16))
    return {"\n": "", "n": " ", "r": " ", "t": " "}.get(kind, kind)


def _without_comment(value: str) -> str:
    return re.split(r"\s#", value)[0].strip()


def _as_yaml(block: str) -> dict[str, str]:
    """For the rare file that needs real YAML: braces around the whole, an anchor or a tag."""
    from holon.home import yaml_text

    with suppress(InvalidError, RecursionError):
        return {_normal(key): value for key, value in yaml_text.parse(block).items() if isinstance(value, str)}
    return {}
