"""The jobs with a schema that still owe their result."""

from holon.core import entries as e
from holon.core.jobs import ASKING_FOR_RESULT, Job
from holon.core.ledger.parts import Part
from holon.core.ledger.turn import Turn


class OwedResult(Part):
    job: Job
    requests: int = 0  # for it, counting the one that came with the job
    last: e.Judged | None = None


def fold(owed: dict[str, OwedResult], entry: e.Entry, turn: Turn | None) -> None:
    match entry:
        case e.Message(origin="runtime") if entry.job and entry.source == ASKING_FOR_RESULT:
            owed.setdefault(entry.job.id, OwedResult(entry.job)).requests += 1
        case e.Judged() if entry.job in owed:
            owed[entry.job].last = entry
        case e.JobEnded():
            owed.pop(entry.job, None)
        case e.AgentWaits(dropped=True) if entry.job:
            owed.pop(entry.job.id, None)
        case e.TurnEnded(aborted=True) if turn and turn.job:
            owed.pop(turn.job.id, None)
