"""Which model to ask, and what to do when it fails."""

from datetime import datetime, timedelta

from holon.core.entries import Adjustment, ImagesRefused, ModelFailed, Overflowed, Rejected
from holon.core.ledger import Ledger
from holon.core.ledger.models import OF_THE_HISTORY
from holon.core.ledger.turn import Turn
from holon.core.models import Model
from holon.core.times import to_the_second
from holon.home.store import Change
from holon.providers.failures import ModelError
from holon.runtime import parking, retelling
from holon.work import turns

SKIP_AFTER_TEMPORARY = 60  # seconds for which a model that failed is passed over
SKIP_AFTER_LASTING = 3600
MOST_OVERFLOWS = 6


def choose(ledger: Ledger, models: list[Model], now: datetime) -> Model:
    """The first that has not failed lately; failing that, the one that should recover first."""
    return min(
        models, key=lambda model: max(failed.until, now) if (failed := ledger.models.failed.get(repr(model))) else now
    )


def after_failure(change: Change, models: list[Model], model: Model, error: ModelError, size: int = 0) -> None:
    if _try_another_form(change, model, error, size):
        return
    if len(models) > 1:
        _pass_over(change, model, error)
        best = change.ledger.models.failed.get(repr(choose(change.ledger, models, change.now)))
        if best is None or best.until <= change.now:
            return
        if best.is_temporary:
            told_to_wait = (best.until - change.now).total_seconds() if best.server_named_the_time else None
            parking.retry_later(change, str(error), told_to_wait)
            return
        if declined := [failed for failed in change.ledger.models.failed.values() if failed.declined]:
            turns.decline(change, declined[-1].reason)
            return
        if error.is_temporary or error.barred_until:  # another model's trouble will be over sooner
            parking.park(change, str(error), f"it tries again at {to_the_second(best.until)}", best.until)
            return
    _give_up(change, error)


def first_choice_to_retry(ledger: Ledger, models: list[Model], model: Model) -> ModelFailed | None:
    """Before the history is cut down for a fallback's smaller window: the other model's trouble may pass in seconds."""
    failed, turn = ledger.models.failed.get(repr(models[0])), ledger.turn
    may_pass = failed and failed.is_temporary and not failed.server_named_the_time
    if not (failed and turn and may_pass) or model.context_tokens >= models[0].context_tokens:
        return None
    return failed if parking.has_quick_retry(turn) else None


def may_do_without_summary(turn: Turn, error: ModelError) -> bool:
    """Not if the trouble may pass in seconds, nor if the next step would fail in the same way."""
    return not ((error.is_temporary and parking.has_quick_retry(turn)) or error.fault in ("key", "credit"))


def retry(change: Change, failed: ModelFailed) -> None:
    change.record(ModelFailed(model=failed.model, reason=failed.reason, until=change.now, is_temporary=True))
    parking.retry_later(change, failed.reason)


def _try_another_form(change: Change, model: Model, error: ModelError, size: int) -> bool:
    name, turn = repr(model), change.ledger.turn
    if adjustment := _first_untried(change.ledger, model, error.adjustments):
        change.record(Rejected(model=name, reason=str(error), adjustment=adjustment))
    elif error.may_be_the_images:
        change.record(ImagesRefused(model=name, reason=str(error)))
    elif error.fault == "overflow" and turn and turn.step.overflows < MOST_OVERFLOWS:
        change.record(Overflowed(model=name, bytes=size, reason=str(error)))
    elif error.fault == "malformed" and (adjustment := _first_untried(change.ledger, model, list(OF_THE_HISTORY))):
        change.record(Rejected(model=name, reason=str(error), adjustment=adjustment))
    else:
        return False
    return True


def _first_untried(ledger: Ledger, model: Model, adjustments: list[Adjustment]) -> Adjustment | None:
    measure = ledger.models.measures.get(repr(model))
    tried = measure.adjusted_at if measure else {}
    for adjustment in adjustments:
        if adjustment in OF_THE_HISTORY:
            if retelling.would_change(ledger, adjustment, since=tried.get(adjustment, -1)):
                return adjustment
        elif adjustment not in tried:
            return adjustment
    return None


def _pass_over(change: Change, model: Model, error: ModelError) -> None:
    usual = SKIP_AFTER_TEMPORARY if error.is_temporary else SKIP_AFTER_LASTING
    until = change.now + timedelta(seconds=min(error.retry_after or usual, parking.LONGEST_RETRY_AFTER))
    failed = ModelFailed(
        model=repr(model),
        reason=str(error),
        until=max(error.barred_until or until, until),
        is_temporary=error.is_temporary,
        server_named_the_time=bool(error.retry_after),
        declined=error.fault == "declined",
    )
    change.record(failed)


def _give_up(change: Change, error: ModelError) -> None:
    start, reset = (f"`holon agent {verb} {change.agent.name}`" for verb in ("start", "reset"))
    if error.is_temporary or (error.barred_until and error.barred_until <= change.now):
        parking.retry_later(change, str(error), error.retry_after)
    elif error.fault == "declined":
        turns.decline(change, str(error))
    elif error.barred_until:
        remedy = f"it goes on at {to_the_second(error.barred_until)}; or raise the cap, and type {start}"
        parking.park(change, str(error), remedy, error.barred_until)
    elif error.remedy:
        parking.park(change, f"{error}; {error.remedy}", f"{start} tries again")
    elif error.fault == "credit":
        parking.park(change, str(error), f"see to the account's credit, and type {start}")
    elif error.fault in ("malformed", "overflow"):
        parking.park(change, str(error), f"mend the settings, or type {start} to try again, or {reset} to begin afresh")
    else:
        parking.park(change, str(error), f"mend the key or the settings, or type {start} to try again")
