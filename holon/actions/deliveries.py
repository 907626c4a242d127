"""Taking in a call to a callback. Its token is its authority, and what it says is only evidence."""

from holon.core.actors import RUNTIME
from holon.core.webhooks import Headers
from holon.home.store import Store
from holon.work import deliveries
from holon.work.changes import changing


def receive(store: Store, route: str, token: str, headers: Headers, body: bytes) -> deliveries.Receipt:
    with changing(store, RUNTIME) as change:
        return deliveries.receive(change, deliveries.find(change, route, token), headers, body)
