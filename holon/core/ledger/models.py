"""What each model's replies and failures have shown about it."""

from holon.core import entries as e
from holon.core.ledger.parts import Part

IMPLAUSIBLE_RATIO = 8  # bytes for a token; prose and code have 3 to 5


class Measure(Part):
    bytes_per_token: float = 3.0
    most_bytes: int = 0  # somewhat less than a request that overflowed its window
    truncates: bool = False
    refused_images_at: int = 0  # a `seq`


class Models(Part):
    measures: dict[str, Measure] = {}
    failed: dict[str, e.ModelFailed] = {}


def fold(models: Models, entry: e.Entry) -> None:
    match entry:
        case e.Reply() if entry.usage and entry.usage.bytes and not entry.usage.estimated:
            for other in models.measures.values():
                other.truncates = False
            measure, ratio = models.measures.setdefault(entry.model, Measure()), entry.usage.bytes / entry.usage.input
            measure.bytes_per_token = min(max(ratio * 0.9, 1), 4)  # on the low side, so that estimates run high
            measure.truncates = ratio > IMPLAUSIBLE_RATIO
        case e.Overflowed():
            models.measures.setdefault(entry.model, Measure()).most_bytes = entry.bytes * 4 // 5
        case e.ImagesRefused():
            models.measures.setdefault(entry.model, Measure()).refused_images_at = entry.seq
        case e.ModelFailed():
            models.failed[entry.model] = entry
        case e.SetupSeen() | e.Started(on_trial=False):  # the operator may have changed the server
            models.measures, models.failed = {}, {}
