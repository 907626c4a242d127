"""What waits on the operator: a WorkItem's question, a command's approval, or an item that cannot go on."""

from collections.abc import Mapping
from typing import NamedTuple

from holon.core import entries as e
from holon.core.callback_tokens import hidden
from holon.core.items import Readiness, WorkItem
from holon.core.roles import ROLES
from holon.core.status import Question

# Asking writes all of these even where they are unchanged, so the entry alone shows that a question was asked.
ASKING_FIELDS = ("plan_status", "question", "answer")


class Asked(NamedTuple):
    work_item: str
    text: str  # the question, or for an approval the command
    approval: str = ""


def asked_in(entry: e.Entry) -> Asked | None:
    match entry:
        case e.Changed(values={"plan_status": "needs_input", "question": str(question)}):
            return Asked(entry.id, question)
        case e.TaskStarted(needs_approval=True):
            return Asked(entry.work_item, entry.command, approval=entry.id)
    return None


def may_i(spec: e.TaskStarted) -> str:
    return "May I run this again and again, as a check" if ROLES[spec.role].repeats else "May I run this"


def asking(items: Mapping[str, WorkItem]) -> list[str]:
    return [name for name, item in items.items() if item.asks]


def waiting_on_you(
    items: Mapping[str, WorkItem], backlog: Mapping[str, Readiness], approvals: list[e.TaskStarted]
) -> list[Question]:
    found = [Question(spec.id, "approval", f"{may_i(spec)}, in {spec.workdir}?\n{spec.command}") for spec in approvals]
    for name, readiness in backlog.items():
        if readiness.status == "waiting_on_you":
            found.append(Question(name, "question" if items[name].asks else "blocked", readiness.reason))
    return [Question(one.id, one.kind, hidden(one.text)) for one in found]
