"""An agent's open items in working order, with what holds each."""

from holon.core.items import Readiness, backlog
from holon.home.store import View


def backlog_of(view: View) -> dict[str, Readiness]:
    ledger = view.ledger
    return backlog(
        view.items.records, ledger.items.efforts, view.settings.limit("max_active_items"), ledger.proofs.claims
    )
