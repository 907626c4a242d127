"""The check before every model request, and the account after it."""

from datetime import datetime, time, timedelta

from holon.core import spend
from holon.core.entries import Charged, Compacted, NearLimit, Spent
from holon.core.ledger.turn import Turn
from holon.core.models import Model
from holon.core.settings import Settings
from holon.core.spend import Gauge
from holon.home import config, ephemeral, spending
from holon.home.store import Change, storing
from holon.runtime import parking


def park_if_spent(change: Change, settings: Settings) -> bool:
    full = next((gauge for gauge in _gauges(change, settings) if gauge.is_full), None)
    if full is None:
        return False
    work_item = change.ledger.current if full.key.endswith("item") else ""
    reason = f"{work_item or 'it'} has reached {full}"
    if full.key.endswith("day"):
        midnight = datetime.combine(change.now.date() + timedelta(days=1), time(), change.now.tzinfo)
        parking.park(change, reason, "it goes on at midnight UTC, or when you raise the limit", midnight)
    else:
        remedy = f"`holon agent start {change.agent.name}` grants as much again; or raise the limit"
        parking.park(change, reason, remedy, work_item=work_item)
    return True


def charge(change: Change, turn: Turn, entry: Charged, model: Model, settings: Settings) -> None:
    """Record the entry, with what it cost and what it was for."""
    if usage := entry.usage:
        cause = next((message for message in turn.given.messages if not message.quiet), None)
        usage.work_item = change.ledger.current
        usage.cause = "compaction" if isinstance(entry, Compacted) else cause.cause if cause else "work-item"
        spend.put_price_on(usage, model)
    before = _gauges(change, settings)
    change.record(entry)
    if entry.usage:  # before the change is committed, since the request has been paid for even if that fails
        with storing():
            spending.post(change.agent.home, spending.charge_for(entry, ephemeral.payer(change.agent), _family(change)))
    # Only the request that crosses the line warns, so a limit that many agents share warns once.
    for old, new in zip(before, _gauges(change, settings), strict=True):
        if new.is_high and not (old.is_high or new.is_full):
            used = f"{new.used / new.limit:.0%} of {new} is used"
            change.record(NearLimit(text=f"{used}; {change.agent.name} parks at the limit, unless you raise it"))


def _gauges(change: Change, settings: Settings) -> list[Gauge]:
    ledger = change.ledger
    family, home = spending.against_limits(change.agent.home, change.now.date(), _family(change))
    spent = {
        "turn": ledger.spending.turn,
        "item": ledger.spending.on_item(ledger.current),
        "day": _spent(family),
        "home_day": _spent(home),
    }
    steps = Gauge("steps_per_turn", ledger.spending.steps, settings.limit("steps_per_turn"))
    return [steps, *spend.gauges(settings, spent)]


def _spent(total: spending.Total) -> Spent:
    return Spent(total.tokens, total.cost, total.cached)


def _family(change: Change) -> str:
    return ephemeral.payer(config.lineage(change.agent)[-1] if change.settings.agent.parent else change.agent)
