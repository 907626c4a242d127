"""Which model to ask, and what to do when it fails."""

from datetime import datetime, timedelta

from holon.core.entries import ModelFailed, Overflowed
from holon.core.ledger import Ledger
from holon.core.models import Model
from holon.home.store import Change
from holon.providers.base import ModelError
from holon.runtime import parking

PASSING_REST = 60  # seconds for which a model that failed is passed over
LASTING_REST = 3600
MOST_OVERFLOWS = 6


def choose(ledger: Ledger, models: list[Model], now: datetime) -> Model:
    """The first that has not failed lately; failing that, the one that should recover first."""
    return min(
        models, key=lambda model: max(failed.until, now) if (failed := ledger.models.failed.get(repr(model))) else now
    )


def after_failure(change: Change, models: list[Model], model: Model, error: ModelError, size: int) -> None:
    turn = change.ledger.turn
    if error.overflow and turn and turn.step.overflows < MOST_OVERFLOWS:
        change.record(Overflowed(model=repr(model), bytes=size))
        return
    passing, retry_after = error.passing, error.retry_after
    if len(models) > 1:
        rest = min(retry_after or (PASSING_REST if passing else LASTING_REST), parking.LONGEST_RETRY_AFTER)
        until = change.now + timedelta(seconds=rest)
        change.record(
            ModelFailed(model=repr(model), reason=str(error), until=until, passing=passing, told=bool(retry_after))
        )
        best = change.ledger.models.failed.get(repr(choose(change.ledger, models, change.now)))
        if best is None or best.until <= change.now:
            return
        passing, retry_after = best.passing, (best.until - change.now).total_seconds() if best.told else None
    if passing:
        parking.retry_later(change, str(error), retry_after)
    else:
        remedy = f"mend the key or the settings, or type `holon agent start {change.agent.name}` to try again"
        parking.park(change, str(error), remedy)
