"""What becomes of a ledger whose agent is found under another name, having been renamed or copied."""

import re
from collections.abc import Mapping
from typing import TypeVar

import msgspec

from holon.core import entries as e
from holon.core.ledger.parts import Part

P = TypeVar("P", bound=Part)

# All else stays the original's alone: its turn, messages, tasks, callbacks, checkpoints, and whatever it owes or spent.
KEPT_BY_A_COPY = (
    *("seq", "active_at", "histories", "job_of", "control", "items", "timers", "files"),
    *("models", "progress", "declines", "rhythm", "routines", "commits"),
)


def fold(ledger: Part, entry: e.Relocated) -> None:
    moved, blank = with_paths_moved(ledger, entry.paths), type(ledger)()
    for name in ledger.__struct_fields__:
        setattr(ledger, name, getattr(blank if entry.is_copy and name not in KEPT_BY_A_COPY else moved, name))


def with_paths_moved(part: P, paths: Mapping[str, str]) -> P:
    """A copy in which each old folder of `paths`, and each path under one, is changed to the new folder."""
    data = msgspec.json.encode(part)
    for old, new in paths.items():
        opening, replacement = (msgspec.json.encode(path).removesuffix(b'"') for path in (old, new))
        data = replacement.join(re.split(re.escape(opening) + b'(?=[/"])', data))
    return msgspec.json.decode(data, type=type(part))
