"""The files that the agent has read or written with its file tools, against which a later edit shows."""

from holon.core import entries as e
from holon.core.ledger.parts import remember_as_newest

REMEMBERED_FILES = 1000


def fold(known: dict[str, e.FileKnown], entry: e.Entry) -> None:
    if isinstance(entry, e.FileKnown):
        remember_as_newest(known, entry.path, entry, REMEMBERED_FILES)
