"""What makes each effect happen once: those that may not be on disk yet, and the results of those that are done."""

from holon.core import entries as e
from holon.core.ledger.parts import Part, remember
from holon.core.ledger.turn import Turn
from holon.core.records import Values

REMEMBERED_RESULTS = 5000


class Effects(Part):
    unapplied: list[e.Effect] = []
    results: dict[str, Values] = {}  # by idempotency key


def fold(effects: Effects, entry: e.Entry, turn: Turn | None) -> None:
    if isinstance(entry, e.Effect):
        effects.unapplied.append(entry)
    match entry:
        case e.Applied():
            effects.unapplied = []
        case e.Remembered():
            remember(effects.results, entry.key, entry.value, REMEMBERED_RESULTS)
        case e.ToolResult() if turn:  # the call will not be made again
            effects.results.pop(turn.step.key_of(turn.step.calls[0]), None)
