"""Where the operator has spoken from, so that what comes of it goes back there, even some turns later."""

from holon.core import entries as e
from holon.core.ledger.parts import Part, remember, rename_key
from holon.core.ledger.turn import Turn

REMEMBERED = 200


class Addresses(Part):
    of_turn: list[e.ReturnAddress] = []  # the open one, or else the last
    of_item: dict[str, list[e.ReturnAddress]] = {}
    of_wait: dict[str, list[e.ReturnAddress]] = {}  # for a wait that belongs to no item, by its job
    released: list[e.ReturnAddress] = []  # of such a wait, for the turn that follows


def fold(addresses: Addresses, entry: e.Entry, turn: Turn | None, current: str) -> None:
    """`turn` and the `current` item are as they stand after the entry."""
    match entry:
        case e.TurnStarted():
            addresses.of_turn = addresses.of_item.get(entry.work_item, [])
        case e.Delivered() if turn:
            if turn.given.has_operators_word:
                addresses.of_turn = list(dict.fromkeys(said.via for said in turn.given.messages if said.via))
            elif addresses.released:
                addresses.of_turn = addresses.released
            addresses.released = []
            _note(addresses.of_item, current, addresses.of_turn)
        case e.Picked() if addresses.of_turn:
            _note(addresses.of_item, current, addresses.of_turn)
        case e.AgentWaits():
            job = entry.job.id if entry.job else "-"
            if entry.wait:
                _note(addresses.of_wait, job, addresses.of_turn)
            elif (of_wait := addresses.of_wait.pop(job, [])) and not entry.dropped:
                addresses.released = of_wait
        case e.Renamed(kind="work_item"):
            rename_key(addresses.of_item, entry)


def _note(table: dict[str, list[e.ReturnAddress]], key: str, found: list[e.ReturnAddress]) -> None:
    table.pop(key, None)
    if key and found:
        remember(table, key, found, REMEMBERED)
