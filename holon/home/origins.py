"""The record, in an installed template or skill, of where it came from."""

from pathlib import Path

import msgspec

from holon.home.layout import ORIGIN
from holon.system import durable


class Origin(msgspec.Struct):
    source: str
    folder: str  # within the source
    files: dict[str, str] = {}  # each file's digest as it last came from the source


def read(installed: Path) -> Origin | None:
    try:
        return msgspec.json.decode((installed / ORIGIN).read_bytes(), type=Origin)
    except (OSError, msgspec.MsgspecError, UnicodeError):
        return None


def write(installed: Path, origin: Origin) -> None:
    durable.write(installed / ORIGIN, msgspec.json.format(msgspec.json.encode(origin)) + b"\n")
