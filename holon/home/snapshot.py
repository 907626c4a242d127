"""A cached copy of the ledger, which spares a reader all but the journal's tail."""

from functools import cache

import msgspec

from holon.core.ledger import Ledger
from holon.core.ledger.parts import Part
from holon.core.timers import Firings
from holon.home.journal import Position
from holon.home.layout import Agent
from holon.system import durable

# A snapshot that another version of Holon wrote may lack something, and is then rebuilt.
_PARTS: list[type[msgspec.Struct]] = [*Part.__subclasses__(), Firings]
_SHAPE = " ".join(name for part in _PARTS for name in part.__struct_fields__)


class Snapshot(msgspec.Struct):
    shape: str
    position: Position
    ledger: Ledger


def load(agent: Agent) -> Snapshot | None:
    try:
        data = agent.snapshot.read_bytes()
        snapshot = decoder().decode(data)
    except (OSError, msgspec.MsgspecError, UnicodeError):
        return None
    return snapshot if snapshot.shape == _SHAPE else None


def save(agent: Agent, position: Position, ledger: Ledger) -> None:
    durable.write_cache(agent.snapshot, msgspec.json.encode(Snapshot(_SHAPE, position, ledger)))


@cache
def decoder() -> msgspec.json.Decoder[Snapshot]:
    return msgspec.json.Decoder(Snapshot)
