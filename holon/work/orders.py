"""Standing orders: what the operator has said for good. Only their own words get in, so outside text cannot."""

from holon.core import orders
from holon.core.callback_tokens import hidden
from holon.core.entries import Message, Ordered
from holon.core.errors import HolonError
from holon.core.ledger.files import setup_digest
from holon.home import config, standing_orders
from holon.home.journal import Journal
from holon.home.layout import Agent
from holon.home.store import Change
from holon.work import setup_edits

LONGEST_ORDER = 1000
LONGEST_FILE = 8000  # every request pays for it


def in_force(agent: Agent) -> str:
    """A child obeys its parent's too."""
    return "\n".join(filter(None, (standing_orders.read(one) for one in reversed(config.lineage(agent)))))


def as_said(agent: Agent, quote: str) -> str:
    """The operator's own spelling of it. This may read the whole journal, so it comes before taking any lock."""
    if not 0 < len(quote.strip()) <= LONGEST_ORDER:
        raise HolonError(f"not remembered: give a quote of 1 to {LONGEST_ORDER} characters")
    added_since, present, in_part = [], standing_orders.read(agent), ""
    is_passed_on = False
    for entry in Journal(agent.journal).newest_holding('"origin":"operator"', '"type":"ordered"'):
        if isinstance(entry, Ordered):
            added_since.append(entry.text)
        elif isinstance(entry, Message) and entry.origin == "operator" and (found := orders.find(quote, entry.text)):
            if not found.text:
                is_passed_on = True
            elif not found.is_whole or len(found.text) > 2 * LONGEST_ORDER:
                in_part = in_part or found.text
            elif any(_overlap(found.text, text) and not standing_orders.holds(present, text) for text in added_since):
                raise HolonError("not remembered: the operator has withdrawn that since; do not follow it any longer")
            else:
                return hidden(found.text)
    if 0 < len(in_part) <= LONGEST_ORDER:
        raise HolonError(f"not remembered: that is only a part of what the operator said; quote it all:\n{in_part}")
    if is_passed_on:
        raise HolonError(
            "not remembered: that holds text which the operator seems only to pass on, such as a mail or a quotation. "
            f"If it is a rule of their own, they can say it by itself, or write it in {agent.standing_orders}"
        )
    raise HolonError(
        "not remembered: the operator has not said that, word for word and as sentences of their own. "
        f"Quote them exactly; what you have learnt elsewhere is at most a note for {agent.memory}/MEMORY.md"
    )


def add(change: Change, text: str) -> bool:
    """Whether it is new."""
    setup_edits.notice(change)  # or the digest below would cover up an edit that nobody has been told of
    present = standing_orders.read(change.agent)
    if standing_orders.holds(present, text):
        return False
    if len(present) + len(text) > LONGEST_FILE:
        raise HolonError(f"not remembered: {change.agent.standing_orders} is full; ask the operator to shorten it")
    standing_orders.require_writable(change.agent)
    after = standing_orders.with_order(present, text).strip()
    change.record(Ordered(text=text, file=str(change.agent.standing_orders), digest=setup_digest(after)))
    return True


def _overlap(one: str, other: str) -> bool:
    return one in other or other in one
