"""Asking the operator, and being answered. Every question is a WorkItem's."""

from collections.abc import Sequence
from datetime import datetime

from holon.core.entries import Message
from holon.core.errors import HolonError, InvalidError, not_found
from holon.core.images import Enclosure
from holon.core.items import Wait, question_of
from holon.core.masking import masked
from holon.core.questions import ASKING_FIELDS
from holon.core.text import clip
from holon.home.layout import Agent, Home
from holon.home.store import Change, Store
from holon.work import messages
from holon.work.lookup import views_to_search

LONGEST_KEPT_ANSWER = 8000  # in the file; the message has all of it


def ask(change: Change, name: str, question: str, recheck_at: datetime | None = None) -> None:
    wait = Wait(wake="operator_input", recheck_at=recheck_at)
    change.update(
        change.items, name, plan_status="needs_input", question=question, answer="", wait=wait, spell_out=ASKING_FIELDS
    )


def find_asker(home: Home, wanted: str) -> Store:
    """The agent that has the item `wanted`, preferring one whose item is asking."""
    stores = [view.store for view in views_to_search(home, wanted, Agent.work_items)]
    found = [(store, name) for store in stores for name in store.items.files if name.startswith(wanted)]
    found = [(store, name) for store, name in found if name == wanted] or found
    found = [(store, name) for store, name in found if (item := store.items.records.get(name)) and item.asks] or found
    owners = {store.agent.name: store for store, _ in found}
    if len(owners) > 1:
        raise InvalidError(f"{wanted!r} names a WorkItem in each of {', '.join(owners)}; choose with --agent")
    if not owners:
        known = (name for store in stores for name in store.items.files)
        raise not_found("WorkItem", wanted, known, "`holon status` shows the open questions")
    return found[0][0]


def answer(change: Change, wanted: str, text: str, files: Sequence[Enclosure] = ()) -> Message:
    change.actor.require_operator("answer a question")
    name = change.items.find(wanted)
    item = change.items.records[name]
    if not item.asks:
        remedy = f"to tell it something, use `holon prompt --agent {change.agent.name} --work-item {name} TEXT`"
        raise HolonError(f"{name} has no open question; {remedy}")
    change.update(
        change.items, name, answer=clip(masked(change.provider_keys, messages.check_text(text)), LONGEST_KEPT_ANSWER)
    )
    return deliver_answer(change, name, text, files)


def deliver_answer(change: Change, name: str, text: str, files: Sequence[Enclosure] = ()) -> Message:
    question = question_of(change.items.records[name])
    close(change, name)
    return messages.post(change, "operator", text, work_item=name, question=question, files=files)


def close(change: Change, name: str) -> None:
    """The question and its answer stay in the file, as a record."""
    item = change.items.records[name]
    if item.plan_status == "needs_input":
        change.update(change.items, name, plan_status="ready" if item.plan or item.todo_list else "draft")
    if item.waits_for("operator_input"):
        change.update(change.items, name, wait=None)
