"""`--file`: files that go with a prompt."""

import os
import select
import stat
import sys

import click

from holon.cli.options import F
from holon.cli.output import note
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


def warn_of_unread_stdin(paths: tuple[str, ...] = (), remedy: str = "add `--file -` to send it along") -> None:
    """After all that asks for stdin has read it. It is never read unasked, since it may be a `while read` loop's."""
    if sys.stdin is None or any(os.path.samestat(os.stat(path), os.fstat(0)) for path in paths if path != "-"):
        return
    if _may_hold_input(0):
        note(f"holon: stdin is not read; {remedy}, or `</dev/null` to silence this")


def _may_hold_input(descriptor: int) -> bool:
    status = os.fstat(descriptor)
    if stat.S_ISREG(status.st_mode):
        return os.lseek(descriptor, 0, os.SEEK_CUR) < status.st_size
    if not stat.S_ISFIFO(status.st_mode):
        return False
    pipe = select.poll()
    pipe.register(descriptor, select.POLLIN)
    return pipe.poll(0) != [(descriptor, select.POLLHUP)]  # which says that it is empty, and closed for good
