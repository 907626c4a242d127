"""Speaking to an agent: prompts and answers."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct

from holon.core import entries as e
from holon.core.actors import Actor
from holon.core.jobs import Job
from holon.core.records import Values
from holon.home.store import Change, Store
from holon.views.base import fields_as_json
from holon.work import prompts, questions
from holon.work.changes import changing, once
from holon.work.enclosures import Upload


class Receipt(Struct):
    id: str  # of the message
    agent: str
    work_item_id: str | None
    question: str | None = None  # the one that the message has answered
    workspace: str | None = None  # where the agent will act on it


class Sent(NamedTuple):
    receipt: Receipt
    job: Job | None = None


def prompt(
    actor: Actor,
    store: Store,
    text: str,
    *,
    work_item: str = "",
    external: bool = False,
    may_answer: bool = True,
    key: str | None = None,
    uploads: Sequence[Upload] = (),
) -> Sent:
    """Any agent may send one to any other, where it counts as evidence."""

    def send(change: Change) -> Values:
        message = prompts.prompt(
            change, text, work_item=work_item, external=external, may_answer=may_answer, uploads=uploads
        )
        return fields_as_json(_sent(change, message).receipt)

    with changing(store, actor, by_anyone=True) as change:
        receipt = Receipt(**once(change, key, send))
    message = next((message for message in change.ledger.pending if message.id == receipt.id), None)
    return Sent(receipt, message.job if message else None)


def answer(actor: Actor, store: Store, work_item: str, text: str) -> Sent:
    with changing(store, actor) as change:
        return _sent(change, questions.answer(change, work_item, text))


def _sent(change: Change, message: e.Message) -> Sent:
    workspace = str(prompts.workspace_for(change, message.work_item))
    receipt = Receipt(message.id, change.agent.name, message.work_item or None, message.question or None, workspace)
    return Sent(receipt, message.job)
