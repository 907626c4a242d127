"""Creating, ending and reopening a WorkItem. Each gives the item's id."""

from holon.core import entries as e
from holon.core.actors import Actor
from holon.core.briefs import Account
from holon.core.items import Outcome, WorkItem
from holon.home.store import Store
from holon.work import items
from holon.work.changes import changing, once


def create(actor: Actor, store: Store, item: WorkItem, key: str | None = None) -> str:
    with changing(store, actor) as change:
        return str(once(change, key, lambda change: {"id": items.create(change, item)})["id"])


def finish(actor: Actor, store: Store, wanted: str, outcome: Outcome, account: Account) -> str:
    """The agent is told, unless it has done this itself."""
    with changing(store, actor) as change:
        name = items.finish(change, wanted, outcome, account)
        if not actor.is_agent:
            items.call_off(change, name, f"marked {outcome}", quiet=True)
    return name


def reopen(actor: Actor, store: Store, wanted: str) -> str:
    with changing(store, actor) as change:
        actor.require_operator("reopen a WorkItem")
        name = change.items.find(wanted)
        if not change.items.records[name].is_open:
            change.update(change.items, name, state="open")
            change.record(e.Reopened(work_item=name))
    return name
