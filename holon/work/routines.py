"""Which turns are rounds of recurring work."""

from collections.abc import Sequence

from holon.core.entries import Message
from holon.core.ledger.progress import RECHECK
from holon.home.store import View

MOST_STEPS = 8  # a round that takes more has found real work, and stays in the history as any other turn does


def named_by(view: View, messages: Sequence[Message]) -> str:
    """The routine's name, or "" unless every one of the messages is a firing or a recheck."""
    names = {_routine_of(view, message) for message in messages}
    is_fresh = view.ledger.job and view.ledger.job.fresh
    return "" if is_fresh or "" in names else ", ".join(sorted(names))


def of_open_turn(view: View) -> str:
    turn = view.ledger.turn
    return named_by(view, turn.given.messages) if turn and view.ledger.spending.steps <= MOST_STEPS else ""


def _routine_of(view: View, message: Message) -> str:
    if message.origin == "timer" and (timer := view.timers.get(message.source)) and timer.recurs:
        return f"timer {message.source}"
    is_recheck = message.origin in ("runtime", "task") and message.source == RECHECK
    if is_recheck or (message.origin == "timer" and message.work_item):
        return f"wait of {message.work_item or view.agent.name}"
    return ""
