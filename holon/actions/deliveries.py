"""Taking in a call to a callback. Its token is its authority, and what it says is only evidence."""

from holon.core.actors import RUNTIME
from holon.core.entries import CallbackRefused
from holon.core.webhooks import Headers
from holon.home.store import Store
from holon.work import deliveries
from holon.work.changes import changing


def receive(store: Store, route: str, token: str, headers: Headers, body: bytes) -> deliveries.Receipt:
    with changing(store, RUNTIME) as change:
        spec = deliveries.find(change, route, token)
        if (refusal := deliveries.refusal_of(change, spec, headers, body)) is None:
            return deliveries.receive(change, spec, headers, body)
        change.record(CallbackRefused(id=spec.id, cause=str(refusal)))
    raise refusal
