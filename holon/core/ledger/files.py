"""What the agent's tracked files said when Holon last looked, against which an edit by hand shows."""

from msgspec import field

from holon.core import entries as e
from holon.core.ledger.parts import Part, rename_key
from holon.core.records import Values


class Files(Part):
    seen: dict[e.Kind, dict[str, Values]] = field(default_factory=lambda: {"work_item": {}, "timer": {}})  # open ones
    setup: dict[str, str] = {}  # a digest of the role, and of each setting
    problems: list[str] = []


def fold(files: Files, entry: e.Entry) -> None:
    match entry:
        case e.Created() | e.Seen() if entry.values is not None:
            files.seen[entry.kind][entry.id] = dict(entry.values)
        case e.Seen():
            files.seen[entry.kind].pop(entry.id, None)
        case e.Changed() if entry.id in files.seen[entry.kind]:
            files.seen[entry.kind][entry.id] |= entry.values
        case e.Renamed():
            rename_key(files.seen[entry.kind], entry)
        case e.SetupSeen():
            files.setup = entry.digests
        case e.Problems():
            files.problems = entry.problems
