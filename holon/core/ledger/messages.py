"""The messages that no turn has been given yet."""

from holon.core import entries as e
from holon.core.ledger.parts import rename_owner


def fold(pending: list[e.Message], entry: e.Entry) -> None:
    match entry:
        case e.Message():
            pending.append(entry)
        case e.Delivered() | e.Withdrawn() | e.TurnEnded():
            gone = set(entry.messages)
            pending[:] = [message for message in pending if message.id not in gone]
        case e.Renamed(kind="work_item"):
            rename_owner(pending, entry)
        case e.Renamed(kind="timer"):
            for message in pending:
                if (message.origin, message.source) == ("timer", entry.old):
                    message.source = entry.new
