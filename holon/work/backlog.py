"""An agent's open items in working order, with what holds each."""

from collections.abc import Mapping
from weakref import WeakKeyDictionary

from holon.core.items import Readiness, backlog
from holon.home.store import Store, View

# Every change asks, and few alter the answer. Comparing what it was made from is far quicker than making it again.
_latest: WeakKeyDictionary[Store, tuple[object, dict[str, Readiness]]] = WeakKeyDictionary()


def backlog_of(view: View) -> Mapping[str, Readiness]:
    ledger, most = view.ledger, view.settings.limit("max_active_items")
    started = set(ledger.items.efforts if most else ())  # which matter only if there is a limit
    grounds = (dict(view.items.records), started, most, set(ledger.proofs.claims))
    latest = _latest.get(view.store)
    if latest is None or latest[0] != grounds:
        latest = _latest[view.store] = (grounds, backlog(*grounds))
    return latest[1]
