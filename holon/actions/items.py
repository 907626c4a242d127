"""Creating, ending and reopening a WorkItem. Each gives the item's id."""

from msgspec.structs import replace

from holon.core import entries as e
from holon.core.actors import Actor
from holon.core.briefs import Account
from holon.core.items import Outcome, State, WorkItem
from holon.home.store import Store
from holon.work import checkpoints, items, verification
from holon.work.changes import changing, once


def create(actor: Actor, store: Store, item: WorkItem, key: str | None = None) -> str:
    if item.verify:
        item = replace(item, verify_set_by="agent" if actor.is_agent else "operator")
    with changing(store, actor) as change:
        return str(once(change, key, lambda change: {"id": items.create(change, item)})["id"])


def finish(actor: Actor, store: Store, wanted: str, outcome: Outcome, account: Account) -> tuple[str, State]:
    """Gives its state too, which is still open if an agent's word awaits a check. The operator's word needs none."""
    actor.require_may_change(store.agent.name)
    name = items.find_open(store.view(), wanted)
    checkpoints.bring_up_to_date(store)
    if actor.is_agent and outcome == "completed":
        verification.prepare(store, name)
    with changing(store, actor) as change:
        if actor.is_agent and outcome != "cancelled":
            verification.complete(change, items.find_open(change, name), outcome, account)
        else:
            items.finish(change, name, outcome, account)
        if not actor.is_agent:
            items.call_off(change, name, f"marked {outcome}", quiet=True)
    return name, change.items.records[name].state


def reopen(actor: Actor, store: Store, wanted: str) -> str:
    with changing(store, actor) as change:
        actor.require_operator("reopen a WorkItem")
        name = change.items.find(wanted)
        if not change.items.records[name].is_open:
            change.update(change.items, name, state="open")
            change.record(e.Reopened(work_item=name))
    return name
