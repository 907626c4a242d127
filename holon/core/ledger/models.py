"""What each model's replies and failures have shown about it."""

from collections.abc import Iterable

from holon.core import entries as e
from holon.core.ledger.parts import Part

OF_THE_HISTORY: tuple[e.Adjustment, ...] = ("drop_reasoning", "as_text", "in_brief")  # each goes further than the last
IMPLAUSIBLE_RATIO = 8  # bytes for a token; prose and code have 3 to 5


class Measure(Part):
    bytes_per_token: float = 3.0
    most_bytes: int = 0  # somewhat less than a request that overflowed its window
    why_too_long: str = ""  # in the server's words
    truncates: bool = False
    refused_images_at: int = 0  # a `seq`
    adjusted_at: dict[e.Adjustment, int] = {}


class Models(Part):
    measures: dict[str, Measure] = {}
    failed: dict[str, e.ModelFailed] = {}
    that_bill: list[str] = []  # whose servers say what a request has cost


def fold(models: Models, entry: e.Entry) -> None:
    match entry:
        case e.Reply() if entry.usage:
            _measure(models, entry.model, entry.usage)
        case e.Rejected():
            models.measures.setdefault(entry.model, Measure()).adjusted_at[entry.adjustment] = entry.seq
        case e.Parked():
            _give_history_back(models.measures.values())
        case e.Declined():
            models.failed = {name: failed for name, failed in models.failed.items() if not failed.declined}
        case e.Overflowed():
            measure = models.measures.setdefault(entry.model, Measure())
            measure.most_bytes, measure.why_too_long = entry.bytes * 4 // 5, entry.reason
        case e.ImagesRefused():
            models.measures.setdefault(entry.model, Measure()).refused_images_at = entry.seq
        case e.ModelFailed():
            models.failed[entry.model] = entry
            _give_history_back([models.measures.get(entry.model, Measure())])
        case e.SetupSeen() | e.Started(on_trial=False) | e.HistoryReset():  # the operator may have changed the server
            models.measures, models.failed = {}, {}


def _measure(models: Models, model: str, usage: e.Usage) -> None:
    if usage.billed and model not in models.that_bill:
        models.that_bill.append(model)
    if usage.bytes and not usage.estimated:
        for other in models.measures.values():
            other.truncates = False
        measure, ratio = models.measures.setdefault(model, Measure()), usage.bytes / usage.input
        measure.bytes_per_token = min(max(ratio * 0.9, 1), 4)  # on the low side, so that estimates run high
        measure.truncates = ratio > IMPLAUSIBLE_RATIO


def _give_history_back(measures: Iterable[Measure]) -> None:
    """A simpler history has not helped, so the fault lies elsewhere."""
    for measure in measures:
        measure.adjusted_at = {name: seq for name, seq in measure.adjusted_at.items() if name not in OF_THE_HISTORY}
