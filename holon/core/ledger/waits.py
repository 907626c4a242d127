"""The waits that belong to no WorkItem: the agent's own, and each job's. An item's wait is in its file."""

from msgspec.structs import replace

from holon.core import entries as e
from holon.core.ledger.parts import remember_as_newest

REMEMBERED_TRIES = 200


def fold(waits: list[e.AgentWaits], entry: e.Entry) -> None:
    match entry:
        case e.AgentWaits():
            waits[:] = [other for other in waits if other.job != entry.job]
            if entry.wait:
                waits.append(entry)
        case e.Renamed(kind="timer"):
            for own in waits:
                if own.wait and own.wait.resource == entry.old:
                    own.wait = replace(own.wait, resource=entry.new)


def fold_tries(tries: dict[str, e.WaitTried], entry: e.Entry) -> None:
    if isinstance(entry, e.WaitTried):
        remember_as_newest(tries, entry.key, entry, REMEMBERED_TRIES)
