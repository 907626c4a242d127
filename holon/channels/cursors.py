"""How far a service has been read, as the text that is saved. Each kind of channel has a record of its own for that."""

from typing import TypeVar

import msgspec

C = TypeVar("C", bound=msgspec.Struct)


def read(kind: type[C], text: str) -> C | None:
    """None for the first poll, and for what a channel of another kind has left."""
    try:
        return msgspec.json.decode(text, type=kind)
    except msgspec.DecodeError:
        return None


def write(cursor: msgspec.Struct) -> str:
    return msgspec.json.encode(cursor).decode()
