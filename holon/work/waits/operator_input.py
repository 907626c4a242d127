"""Waiting for the operator's answer. Only the operator ends this wait, by way of `work/questions.py`."""

from msgspec.structs import replace

from holon.core.errors import InvalidError
from holon.core.items import WorkItem
from holon.core.records import Values
from holon.home.store import Change
from holon.work import items, questions, workspaces
from holon.work.waits.kind import Kind, Waiting

LONGEST_OBJECTIVE = 2000


class OperatorInput(Kind):
    def begin(self, change: Change, waiting: Waiting) -> Values:
        question = waiting.wait.reason
        if not question.strip():
            raise InvalidError("reason is empty; put the question for the operator there")
        name = waiting.work_item or _item_for(change, question)
        if any(message.question and message.work_item == name for message in change.ledger.pending):
            return {"status": "already_happened", "detail": "the operator has just answered; read that first"}
        questions.ask(change, name, question, waiting.wait.recheck_at)
        return {"status": "waiting", "work_item_id": name}

    def time_out(self, change: Change, waiting: Waiting) -> str:
        waiting.replace_with(change, replace(waiting.wait, recheck_at=None))
        return "The question stays open."


def _item_for(change: Change, question: str) -> str:
    """Every question is a WorkItem's. This one's objective is what the operator asked for, or else the question."""
    given = change.ledger.turn.given.messages if change.ledger.turn else []
    requests = (message.text[:LONGEST_OBJECTIVE] for message in given if message.origin == "operator")
    item = WorkItem(objective=next(requests, question), workspace=workspaces.of_job(change))
    return items.pick(change, items.create(change, item))
