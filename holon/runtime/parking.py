"""What becomes of a turn that cannot go on. It stays open, so its input is kept."""

from datetime import datetime, timedelta

from holon.core.entries import Parked, Paused, Started
from holon.core.errors import HolonError
from holon.core.ledger.turn import Turn
from holon.core.times import to_the_second
from holon.home import config
from holon.home.layout import Agent
from holon.home.store import Change
from holon.work import turns

QUICK_RETRIES = (0.5, 2, 5)  # seconds; nobody is told of these
SLOW_RETRIES = (60, 300, 900, 3600)  # while parked; the last one repeats
MOST_FAILURES_IF_TOLD_WHEN = 8
LONGEST_RETRY_AFTER = 86400


def park(
    change: Change,
    reason: str,
    remedy: str = "",
    until: datetime | None = None,
    *,
    work_item: str = "",
    again: bool = False,
) -> None:
    turns.note_outcome(change, "failed", reason)
    change.record(
        Parked(
            reason=reason,
            remedy=remedy,
            settings=_settings_digest(change.agent),
            until=until,
            work_item=work_item,
            again=again,
        )
    )


def retry_later(change: Change, reason: str, retry_after: float | None = None) -> None:
    """For trouble that may pass: a few quiet retries, then one alert, then patient ones."""
    turn = change.ledger.turn
    failures = turn.setbacks.failures if turn else 0
    told_to_wait = min(retry_after or 0, LONGEST_RETRY_AFTER)
    if failures < (MOST_FAILURES_IF_TOLD_WHEN if retry_after else len(QUICK_RETRIES)):
        seconds = told_to_wait or QUICK_RETRIES[failures]
        change.record(Paused(reason=reason, retry_at=change.now + timedelta(seconds=seconds)))
        return
    slow = SLOW_RETRIES[min(failures - len(QUICK_RETRIES), len(SLOW_RETRIES) - 1)]
    until = change.now + timedelta(seconds=max(slow, told_to_wait))
    remedy = f"it tries again at {to_the_second(until)}, or on `holon agent start {change.agent.name}`"
    park(change, reason, remedy, until, again=turn is not None and turn.setbacks.has_alerted)


def has_quick_retry(turn: Turn) -> bool:
    return turn.setbacks.failures < len(QUICK_RETRIES)


def unpark_if_due(change: Change) -> None:
    parked = change.ledger.control.parked
    if parked is None or change.ledger.control.stopped:
        return
    item_has_ended = parked.work_item and parked.work_item not in change.ledger.open_items
    if item_has_ended or parked.settings != _settings_digest(change.agent):
        change.record(Started())
    elif parked.until and parked.until <= change.now:
        change.record(Started(on_trial=True))


def _settings_digest(agent: Agent) -> str:
    """Changes when the settings or the key do."""
    from hashlib import sha256

    try:
        settings = config.read_settings(agent)
        models = [] if settings.agent.command else config.read_models(agent, settings)
        described = repr((settings, [(model.key, model.headers) for model in models]))
    except HolonError as error:
        described = str(error)
    return sha256(described.encode(errors="replace")).hexdigest()[:12]
