"""Waiting for the operator's answer. Only the operator ends this wait, by way of `work/questions.py`."""

from msgspec.structs import replace

from holon.core.errors import InvalidError
from holon.core.records import Values
from holon.home.store import Change
from holon.work import items, questions
from holon.work.waits.kind import Kind, Waiting


class OperatorInput(Kind):
    def begin(self, change: Change, waiting: Waiting) -> Values:
        question = waiting.wait.reason
        if not question.strip():
            raise InvalidError("reason is empty; put the question for the operator there")
        name = waiting.work_item or items.create_for_turn(change, question)
        if any(message.question and message.work_item == name for message in change.ledger.pending):
            return {"status": "already_happened", "detail": "the operator has just answered; read that first"}
        questions.ask(change, name, question, waiting.wait.recheck_at)
        return {"status": "waiting", "work_item_id": name}

    def time_out(self, change: Change, waiting: Waiting) -> str:
        waiting.replace_with(change, replace(waiting.wait, recheck_at=None))
        return "The question stays open."
