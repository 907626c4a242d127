"""Making and revoking a callback."""

from holon.core.actors import Actor
from holon.core.records import Values
from holon.home.store import Change, Store
from holon.views.base import fields_as_json
from holon.views.callbacks import CallbackInfo, one_callback
from holon.work import callbacks, items
from holon.work.changes import changing, once


def create(
    actor: Actor, store: Store, wanted: callbacks.Wanted, work_item: str | None, key: str | None = None
) -> callbacks.Made:
    """It belongs to `work_item`; if that is None, to the current item; and if it is "", to the agent itself."""

    def make(change: Change) -> Values:
        owner = change.ledger.current if work_item is None else work_item
        if work_item:
            owner = items.find_open(change, work_item)
        return fields_as_json(callbacks.create(change, wanted, owner, "agent" if actor.is_agent else "operator"))

    with changing(store, actor) as change:
        return callbacks.Made(**once(change, key, make))


def cancel(actor: Actor, store: Store, wanted: str) -> CallbackInfo:
    with changing(store, actor) as change:
        name = callbacks.cancel(change, wanted)
    return one_callback(change, name)
