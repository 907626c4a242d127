"""What the agent's tracked files said when Holon last looked, against which an edit by hand shows."""

import zlib

from msgspec import field

from holon.core import entries as e
from holon.core.ledger.parts import Part, rename_key
from holon.core.records import Values

STANDING_ORDERS = "your standing orders; one that is gone from them is withdrawn"  # its name in `Files.setup`


class Files(Part):
    seen: dict[e.Kind, dict[str, Values]] = field(default_factory=lambda: {"work_item": {}, "timer": {}})  # open ones
    setup: dict[str, str] = {}  # a digest of the role, and of each setting
    problems: list[str] = []


def setup_digest(value: object) -> str:
    return f"{zlib.crc32(ascii(value).encode()):x}"


def fold(files: Files, entry: e.Entry) -> None:
    match entry:
        case e.Created() | e.Seen() if entry.values is not None:
            files.seen[entry.kind][entry.id] = dict(entry.values)
        case e.Seen():
            files.seen[entry.kind].pop(entry.id, None)
        case e.Changed() if entry.id in files.seen[entry.kind]:
            seen = files.seen[entry.kind]
            seen[entry.id] = seen[entry.id] | entry.values  # a new table, so that the same one means no change
        case e.Renamed():
            rename_key(files.seen[entry.kind], entry)
        case e.SetupSeen():
            files.setup = entry.digests
        case e.Ordered() if files.setup:
            files.setup = files.setup | {STANDING_ORDERS: entry.digest}
        case e.Problems():
            files.problems = entry.problems
