"""The turns that a provider has declined since the agent last got through one."""

from holon.core import entries as e
from holon.core.ledger.parts import Part
from holon.core.ledger.turn import Turn

REMEMBERED = 50


class Declines(Part):
    reasons: list[str] = []
    unexplained: int = 0  # those of them that were for no WorkItem or timer
    suspects: list[str] = []  # WorkItems and timers whose own text may be the cause, and is kept from other turns


def fold(declines: Declines, entry: e.Entry, turn: Turn | None) -> None:
    match entry:
        case e.Declined():
            declines.reasons = [*declines.reasons, entry.reason][-REMEMBERED:]
            declines.unexplained = 0 if entry.clears_history else declines.unexplained + (not entry.suspects)
            declines.suspects = list(dict.fromkeys([*declines.suspects, *entry.suspects]))[-REMEMBERED:]
        case e.TurnEnded(aborted=False) if turn:
            cleared = {turn.work_item, *(message.source for message in turn.given.messages)}
            declines.suspects = [name for name in declines.suspects if name not in cleared]
            declines.reasons, declines.unexplained = [], 0
        case e.HistoryReset():
            declines.reasons, declines.unexplained = [], 0
        case e.Renamed():
            declines.suspects = [entry.new if name == entry.old else name for name in declines.suspects]
