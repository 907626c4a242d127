"""Which job started each WorkItem, task, timer and callback, and where the last `holon run` worked."""

from holon.core import entries as e
from holon.core.jobs import Job
from holon.core.ledger.parts import Part, remember, rename_key
from holon.core.ledger.turn import Turn

REMEMBERED_IDS = 5000


def fold(job_of: dict[str, Job], entry: e.Entry, turn: Turn | None) -> None:
    match entry:
        case e.Created() | e.TaskStarted() | e.CallbackCreated():
            if turn and turn.job and (turn.step.calls or turn.engine):
                remember(job_of, entry.id, turn.job, REMEMBERED_IDS)
        case e.TimerGaveWork() if entry.job:
            remember(job_of, entry.work_item, entry.job, REMEMBERED_IDS)
        case e.TurnStarted() if entry.job and entry.job.verify and entry.work_item:
            remember(job_of, entry.work_item, entry.job, REMEMBERED_IDS)
        case e.Renamed():
            rename_key(job_of, entry)


class LastRun(Part):
    workspace: str = ""
    is_the_last_word: bool = False  # the operator has sent no prompt since


def fold_last_run(last: LastRun, entry: e.Entry) -> None:
    match entry:
        case e.Message(origin="operator", work_item="") if entry.job and entry.job.workspace:
            last.workspace, last.is_the_last_word = entry.job.workspace, True
        case e.Message(origin="operator", work_item=""):
            last.is_the_last_word = False
