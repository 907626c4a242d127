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


class Sent(NamedTuple):
    receipt: Receipt
    question: str = ""  # the one that the message has answered
    job: Job | None = None


def prompt(
    actor: Actor,
    store: Store,
    text: str,
    *,
    work_item: str = "",
    external: bool = False,
    key: str | None = None,
    uploads: Sequence[Upload] = (),
) -> Sent:
    """Any agent may send one to any other, where it counts as evidence."""

    def send(change: Change) -> Values:
        message = prompts.prompt(change, text, work_item=work_item, external=external, uploads=uploads)
        return fields_as_json(_sent(change, message).receipt)

    with changing(store, actor, by_anyone=True) as change:
        receipt = Receipt(**once(change, key, send))
    message = next((message for message in change.ledger.pending if message.id == receipt.id), None)
    return Sent(receipt, message.question, message.job) if message else Sent(receipt)


def answer(actor: Actor, store: Store, work_item: str, text: str) -> Sent:
    with changing(store, actor) as change:
        return _sent(change, questions.answer(change, work_item, text))


def _sent(change: Change, message: e.Message) -> Sent:
    return Sent(Receipt(message.id, change.agent.name, message.work_item or None), message.question, message.job)
