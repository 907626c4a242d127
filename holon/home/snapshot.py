"""Copies of the ledger, which spare a reader all but the journal's tail.

A segment's opening is the ledger as it stood before the segment. It is part of the stored format, since what it sums
up may be pruned. The snapshot is later still, and only a cache.
"""

import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path

import msgspec

from holon.core import seals
from holon.core.errors import DamageError
from holon.core.ledger import Ledger
from holon.core.ledger.parts import Part
from holon.core.timers import Firings
from holon.home import segments
from holon.home.journal import Position
from holon.home.layout import Agent, tilde
from holon.system import durable

# A snapshot that another version of Holon wrote may lack something, and is then rebuilt.
_PARTS: list[type[msgspec.Struct]] = [*Part.__subclasses__(), Firings]
_SHAPE = zlib.crc32(" ".join(name for part in _PARTS for name in part.__struct_fields__).encode())


class Snapshot(msgspec.Struct, omit_defaults=True):
    position: Position
    ledger: Ledger
    shape: int = 0


def load(agent: Agent) -> Snapshot | None:
    """The caller checks that the journal matches its position."""
    found = _read(agent.snapshot)
    return found if found and found.shape == _SHAPE and found.position.offset else None


def save(agent: Agent, position: Position, ledger: Ledger) -> None:
    durable.write_cache(agent.snapshot, _encode(Snapshot(position, ledger, _SHAPE)))


def opening_of(agent: Agent, segment: str) -> Snapshot | None:
    """None if it has none, as in format 1, or if that is damaged."""
    start = Position.start_of(segment)
    if not start.seq:
        return Snapshot(start, Ledger())
    found = _read(segments.opening_of(agent.journal, segment))
    return found if found and found.position == start else None


def latest_opening(agent: Agent, seq: int | None = None) -> Snapshot:
    """Of those that lie no later than entry `seq`, if one does."""
    listed = segments.listed(agent.journal)
    early = [segment for segment in listed if seq is None or segments.first_seq(segment) <= seq + 1]
    for segment in (*reversed(early), *listed[len(early) :]):
        if opening := opening_of(agent, segment):
            return opening
    if listed:
        place = tilde(segments.file_of(agent.journal, listed[0]))
        raise DamageError(f"{place}: what came before this file is missing")
    return Snapshot(Position(), Ledger())


def save_opening(agent: Agent, start: Position, ledger: Ledger) -> None:
    durable.replace(segments.opening_of(agent.journal, start.segment), _encode(Snapshot(start, ledger)))


@cache
def decoder() -> msgspec.json.Decoder[Snapshot]:
    return msgspec.json.Decoder(Snapshot)


def _encode(snapshot: Snapshot) -> bytes:
    return seals.sealed(msgspec.json.encode(snapshot))


def _read(path: Path) -> Snapshot | None:
    with suppress(OSError, msgspec.MsgspecError):
        if seals.is_intact(data := path.read_bytes()):
            return decoder().decode(data)
    return None
