"""What becomes of the times that were reckoned from a clock which has since been set back."""

from datetime import datetime, timedelta

from msgspec.structs import replace

from holon.core.ledger.callbacks import Callback
from holon.core.ledger.control import Control
from holon.core.ledger.items import Items
from holon.core.ledger.models import Models
from holon.core.ledger.tasks import Task
from holon.core.ledger.turn import Turn


def retry_now(now: datetime, control: Control, turn: Turn | None, models: Models) -> None:
    """Trying too early costs one request at most, after which the delay is reckoned afresh."""
    if control.parked and control.parked.until:
        control.parked = replace(control.parked, until=now)
    if turn and (paused := turn.setbacks.paused) and paused.retry_at:
        turn.setbacks.paused = replace(paused, retry_at=now)
    models.failed = {name: replace(failed, until=min(failed.until, now)) for name, failed in models.failed.items()}


def bring_forward(now: datetime, callbacks: dict[str, Callback], tasks: dict[str, Task], items: Items) -> None:
    """What seems to begin in the future begins now, and lasts as long as it was meant to."""
    for callback in callbacks.values():
        if (spec := callback.spec).expires_at:
            callback.spec = replace(spec, at=min(spec.at, now), expires_at=spec.expires_at - _lead(spec.at, now))
    for task in tasks.values():
        if task.inline_until:
            task.inline_until -= _lead(task.spec.at, now)
    for effort in items.efforts.values():
        effort.started_at = min(effort.started_at, now)


def _lead(instant: datetime, now: datetime) -> timedelta:
    return max(instant - now, timedelta())
