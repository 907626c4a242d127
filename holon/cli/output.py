"""Printing. Data goes to stdout, all else to stderr, and no text reaches a terminal with its escapes."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import Any, TypeVar

import click

from holon.cli.context import wants_json
from holon.core.text import one_line, printable
from holon.core.times import distance_to, format_instant
from holon.system import clock
from holon.views.base import as_json

R = TypeVar("R")
Columns = Mapping[str, Callable[[R], object]]

_COLOURS = {
    "green": ("working", "running", "completed", "reported", "ok", "added"),
    "yellow": ("waiting_on_you", "awaiting_approval", "stopped", "paused", "warning"),
    "red": ("parked", "broken", "failed", "interrupted", "problem", "removed"),
    "cyan": ("sleeping", "waiting", "position"),
}


def out(text: str) -> None:
    click.echo(printable(text))


def paint(text: str, meaning: str) -> str:
    """`text` must be printable already. click takes the colour out again for a pipe."""
    colour = next((colour for colour, meanings in _COLOURS.items() if meaning in meanings), None)
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb" or not (colour or meaning == "heading"):
        return text
    return click.style(text, fg=colour, bold=meaning == "heading" or None)


def note(text: str) -> None:
    click.echo(printable(text), err=True)


def out_json(value: Any, *, indent: int | None = 2) -> None:
    import json

    value = as_json(value)
    text = json.dumps(value, ensure_ascii=False, indent=indent)
    click.echo(text if printable(text) == text else json.dumps(value, indent=indent))


def show(value: object, text: str) -> None:
    """`value` for --json, and otherwise `text`."""
    if wants_json():
        out_json(value)
    else:
        out(text)


def confirm(value: object, text: str) -> None:
    """For a command whose only result is that it was done."""
    if wants_json():
        out_json(value)
    else:
        note(text)


def table(rows: list[R], columns: Columns[R], if_empty: str) -> None:
    """Aligned under headings on a terminal, and bare tab-separated rows in a pipe."""
    if wants_json():
        out_json(rows)
        return
    cells = [[one_line(_cell(column(row)), 400) for column in columns.values()] for row in rows]
    if not sys.stdout.isatty():
        for line in cells:
            out("\t".join(line))
    elif not rows:
        note(if_empty)
    else:
        lines = [[heading.upper() for heading in columns], *cells]
        widths = [max(len(line[index]) for line in lines) for index in range(len(columns) - 1)]
        room = max(terminal_width() - sum(widths) - 2 * len(widths), 24)
        for number, (*first, last) in enumerate(lines):
            padded = [*map(str.ljust, first, widths), one_line(last, room)]
            painted = (paint(cell, "heading" if number == 0 else cell.strip()) for cell in padded)
            click.echo("  ".join(painted).rstrip())


def fields(pairs: Sequence[tuple[str, object]]) -> str:
    """Labelled lines, without the empty ones."""
    shown = [(label, str(value).strip()) for label, value in pairs if value not in (None, "")]
    width = max(len(label) for label, _ in shown) + 2
    return "\n".join(f"{label:<{width}}" + value.replace("\n", "\n" + " " * width) for label, value in shown)


def when(instant: datetime | None) -> str:
    """On a terminal, how far off it is; in a pipe, the instant itself."""
    if instant is None:
        return ""
    return distance_to(instant, clock.now()) if sys.stdout.isatty() else format_instant(instant)


def terminal_width() -> int:
    try:
        return os.get_terminal_size().columns or 100
    except OSError:
        return 100


def _cell(value: object) -> str:
    return "-" if value in (None, "") else str(value)
