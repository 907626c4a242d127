"""What happens to an agent that goes in circles: it is told, and if it goes on, the operator is asked."""

from holon.core.entries import Message, Reply
from holon.core.ledger import Ledger
from holon.core.ledger.progress import WARNING
from holon.core.narration import narrate
from holon.core.text import one_line
from holon.home.store import Change
from holon.work import items, messages, questions, turns

STEPS_UNTIL_WARNING = 5
STEPS_AFTER_WARNING = 10


def is_warning_due(ledger: Ledger) -> bool:
    return not ledger.progress.warned_at and ledger.progress.idle_steps >= STEPS_UNTIL_WARNING


def is_question_due(ledger: Ledger) -> bool:
    progress = ledger.progress
    return bool(progress.warned_at) and progress.idle_steps >= progress.warned_at + STEPS_AFTER_WARNING


def warn(change: Change) -> Message:
    text = (
        f"You seem to be going in circles: your last {change.ledger.progress.idle_steps} steps failed, repeated "
        "earlier ones or only changed your plans. Try another way, wait without polling, ask the operator, or "
        "end the work as failed. If this goes on, Holon stops and asks the operator."
    )
    return messages.post(change, "runtime", text, source=WARNING, job=change.ledger.job)


def _trouble(ledger: Ledger) -> str:
    replies = (narrate(entry) for entry in reversed(ledger.history) if isinstance(entry, Reply))
    last = f" The last was: {one_line(account[1], 200)}" if (account := next(replies, None)) else ""
    return f"I am going in circles: my last {ledger.progress.idle_steps} steps brought nothing new.{last}"


def ask(change: Change, reply: str = "") -> bool:
    """End the turn with a question. False if the current item is asking already, so that one would stop nothing."""
    item = change.items.records.get(change.ledger.current)
    if item and item.asks:
        return False
    question = f"{_trouble(change.ledger)}\nHow should I go on?"
    name = change.ledger.current if item else items.create_for_turn(change, "Get out of a circle")
    questions.ask(change, name, question)
    turns.end(change, reply)
    return True
