"""The check before every model request, and the account after it."""

from datetime import datetime, time, timedelta

from holon.core import spend
from holon.core.entries import Compacted, Reply
from holon.core.ledger.turn import Turn
from holon.core.settings import Settings
from holon.home import config, spending
from holon.home.store import Change
from holon.runtime import parking


def park_if_spent(change: Change, settings: Settings) -> bool:
    ledger, today = change.ledger, change.now.date()
    own = ledger.spending.on(today)
    kin, everyone = spending.of_others(change.agent, _family(change), today)
    spent = {
        "turn": ledger.spending.turn,
        "item": ledger.spending.on_item(ledger.current),
        "day": own.plus(kin),
        "home_day": own.plus(everyone),
    }
    key = (
        "steps_per_turn"
        if ledger.spending.steps >= settings.limit("steps_per_turn")
        else spend.limit_reached(settings, spent)
    )
    if key is None:
        return False
    work_item = ledger.current if key.endswith("item") else ""
    reason = f"{work_item or 'it'} has reached limits.{key} = {settings.amount(key):,}"
    if key.endswith("day"):
        midnight = datetime.combine(today + timedelta(days=1), time(), change.now.tzinfo)
        parking.park(change, reason, "it goes on at midnight UTC, or when you raise the limit", midnight)
    else:
        parking.park(
            change,
            reason,
            f"`holon agent start {change.agent.name}` grants as much again; or raise the limit",
            work_item=work_item,
        )
    return True


def charge(change: Change, turn: Turn, entry: Reply | Compacted, settings: Settings) -> None:
    """Record the entry, with what it cost and what it was for."""
    if usage := entry.usage:
        cause = next((message for message in turn.given.messages if not message.quiet), None)
        usage.work_item = change.ledger.current
        usage.cause = "compaction" if isinstance(entry, Compacted) else cause.cause if cause else "work-item"
        if price := settings.home.prices.get(entry.model):
            usage.cost = spend.cost_of(usage, price)
    change.record(entry)
    spending.post(change.agent, _family(change), change.now.date(), change.ledger.spending.on(change.now.date()))


def _family(change: Change) -> str:
    return config.lineage(change.agent)[-1].name if change.settings.agent.parent else change.agent.name
