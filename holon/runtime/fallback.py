"""Which model to ask, and what to do when it fails."""

from datetime import datetime, timedelta

from holon.core.entries import ImagesRefused, ModelFailed, Overflowed
from holon.core.ledger import Ledger
from holon.core.models import Model
from holon.home.store import Change
from holon.providers.base import ModelError
from holon.runtime import parking

SKIP_AFTER_TEMPORARY = 60  # seconds for which a model that failed is passed over
SKIP_AFTER_LASTING = 3600
MOST_OVERFLOWS = 6


def choose(ledger: Ledger, models: list[Model], now: datetime) -> Model:
    """The first that has not failed lately; failing that, the one that should recover first."""
    return min(
        models, key=lambda model: max(failed.until, now) if (failed := ledger.models.failed.get(repr(model))) else now
    )


def after_failure(change: Change, models: list[Model], model: Model, error: ModelError, size: int) -> None:
    turn = change.ledger.turn
    if error.may_be_the_images:
        change.record(ImagesRefused(model=repr(model), reason=str(error)))
        return
    if error.overflow and turn and turn.step.overflows < MOST_OVERFLOWS:
        change.record(Overflowed(model=repr(model), bytes=size))
        return
    is_temporary, retry_after = error.is_temporary, error.retry_after
    if len(models) > 1:
        seconds = min(
            retry_after or (SKIP_AFTER_TEMPORARY if is_temporary else SKIP_AFTER_LASTING), parking.LONGEST_RETRY_AFTER
        )
        until = change.now + timedelta(seconds=seconds)
        change.record(
            ModelFailed(
                model=repr(model),
                reason=str(error),
                until=until,
                is_temporary=is_temporary,
                server_named_the_time=bool(retry_after),
            )
        )
        best = change.ledger.models.failed.get(repr(choose(change.ledger, models, change.now)))
        if best is None or best.until <= change.now:
            return
        is_temporary = best.is_temporary
        retry_after = (best.until - change.now).total_seconds() if best.server_named_the_time else None
    if is_temporary:
        parking.retry_later(change, str(error), retry_after)
    else:
        remedy = f"mend the key or the settings, or type `holon agent start {change.agent.name}` to try again"
        parking.park(change, str(error), remedy)
