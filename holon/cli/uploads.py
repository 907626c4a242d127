"""`--file`: files that go with a prompt."""

import sys

import click

from holon.cli.options import F
from holon.core.errors import InvalidError
from holon.core.text import storable
from holon.work.enclosures import LARGEST, Upload


def file_option(function: F) -> F:
    help_text = "Send a text file or an image along, as evidence; - is stdin. Repeat it for more."
    kind = click.Path(exists=True, dir_okay=False, allow_dash=True)
    return click.option("-f", "--file", "files", type=kind, multiple=True, metavar="PATH", help=help_text)(function)


def read(paths: tuple[str, ...]) -> list[Upload]:
    return [_read(path) for path in paths]


def _read(path: str) -> Upload:
    """A pipe will do, such as that of `<(git diff)`."""
    if path != "-":
        with open(path, "rb") as file:
            return Upload(storable(path), file.read(LARGEST + 1))
    if not (data := sys.stdin.buffer.read(LARGEST + 1)):
        raise InvalidError("`--file -` found nothing on stdin; check the command before the pipe, and give - only once")
    return Upload("stdin", data)
