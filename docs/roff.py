"""The manual's Markdown as a man page, so that each fact is written once."""

import re
import textwrap
from collections.abc import Iterator

DATE = "2026-12-25"
_ESCAPES = {"\\": r"\e", "-": r"\-", "'": r"\(aq", "`": r"\(ga", "~": r"\(ti", "^": r"\(ha"}


def page(title: str, section: int, summary: str, markdown: str, see_also: list[str]) -> str:
    lines = [f".TH {title.upper()} {section} {DATE} Holon", ".SH NAME", f"{_plain(title)} \\- {summary}"]
    for block in _blocks(markdown):
        rendered = list(_render(block))
        lines += rendered[1:] if rendered[0] == ".PP" and lines[-1].startswith((".SH", ".SS")) else rendered
    return "\n".join([*lines, ".SH SEE ALSO", ", ".join(map(_plain, see_also)), ""])


def _blocks(markdown: str) -> Iterator[str]:
    for index, part in enumerate(re.split(r"^```.*\n", markdown, flags=re.MULTILINE)):
        yield from ["```" + part] if index % 2 else filter(None, map(str.strip, part.split("\n\n")))


def _render(block: str) -> Iterator[str]:
    if block.startswith("```"):
        yield from (".PP", ".RS", ".nf", *(_safe_start(_plain(line)) for line in block[3:].splitlines()), ".fi", ".RE")
    elif heading := re.fullmatch(r"(#+) (.*)", block):
        text = heading[2].replace("`", "")
        yield f".SH {_plain(text.upper())}" if len(heading[1]) == 1 else f".SS {_plain(text)}"
    elif block.startswith("|"):
        headings, _, *rows = (
            [cell.strip().replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", row)[1:-1]]
            for row in block.splitlines()
        )
        for term, *cells in rows:
            labelled = [
                f"{label}: " * (len(cells) > 1) + cell for label, cell in zip(headings[1:], cells, strict=True) if cell
            ]
            yield from (
                ".TP",
                _safe_start(_inline(term)),
                *_wrapped(". ".join(text.rstrip(".") for text in labelled) + "."),
            )
    elif block.startswith("- "):
        for point in re.split(r"^- ", block, flags=re.MULTILINE)[1:]:
            yield from (r".IP \(bu 2", *_wrapped(point))
    else:
        yield from (".PP", *_wrapped(block))


def _wrapped(text: str) -> Iterator[str]:
    lines = textwrap.wrap(_inline(" ".join(text.split())), 76, break_long_words=False, break_on_hyphens=False)
    return map(_safe_start, lines)


def _inline(text: str) -> str:
    parts = re.split(r"(?:\*\*)?`([^`]*)`(?:\*\*)?|\*\*(.*?)\*\*", re.sub(r"\[([^\]]*)\]\([^)]*\)", r"\1", text))
    return "".join(rf"\fB{_plain(part)}\fR" if index % 3 else _plain(part) for index, part in enumerate(parts) if part)


def _plain(text: str) -> str:
    return "".join(
        _ESCAPES.get(letter) or (letter if letter.isascii() else rf"\[u{ord(letter):04X}]") for letter in text
    )


def _safe_start(line: str) -> str:
    return r"\&" + line if line.startswith(".") or not line else line
