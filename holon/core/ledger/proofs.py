"""For each open WorkItem that the agent has called completed: the claim that awaits its check, and past failures."""

from collections.abc import Mapping

from holon.core import entries as e
from holon.core.briefs import CheckRun
from holon.core.ledger.checkpoints import Checkpoints, label_of
from holon.core.ledger.parts import Part, rename_key
from holon.core.ledger.tasks import Task
from holon.core.ledger.turn import Turn
from holon.core.questions import asked_in


class Claim(Part):
    made: e.Claimed
    by: str  # the turn that made it
    task: str = ""  # that runs the check; it starts when that turn is over
    starts: int = 0
    beside: list[str] = []  # the item's other tasks that were running when the check started
    awaits_checkpoint: str = ""  # the workspace, from the check's end until what changed meanwhile is on record
    overtaken: str = ""  # what has happened since, such that a pass would prove nothing


class Proofs(Part):
    claims: dict[str, Claim] = {}
    failures: dict[str, int] = {}
    last_failure: dict[str, CheckRun] = {}


def fold(
    proofs: Proofs, entry: e.Entry, turn: Turn | None, tasks: Mapping[str, Task], checkpoints: Checkpoints
) -> None:
    """`tasks` and `checkpoints` are as they stood before the entry."""
    match entry:
        case e.Claimed() if claim := proofs.claims.get(entry.work_item):
            claim.made = entry  # the check that is under way serves for it
        case e.Claimed():
            proofs.claims[entry.work_item] = Claim(entry, label_of(turn, entry.seq))
        case e.TaskStarted(role="verify") if claim := proofs.claims.get(entry.work_item):
            claim.task, claim.starts = entry.id, claim.starts + 1
            claim.beside = [name for name, task in tasks.items() if task.spec.work_item == entry.work_item]
        case e.TaskEnded() if (task := tasks.get(entry.id)) and (claim := proofs.claims.get(task.spec.work_item)):
            if entry.id == claim.task and task.spec.workspace in checkpoints.watches:
                claim.awaits_checkpoint = task.spec.workspace
        case e.Checkpoint():
            for claim in proofs.claims.values():
                if claim.awaits_checkpoint == entry.workspace:
                    claim.awaits_checkpoint = ""
        case e.Message(origin="operator") if claim := proofs.claims.get(entry.work_item):
            claim.overtaken = "the operator has written about it"
        case e.Changed() if asked_in(entry) and (claim := proofs.claims.get(entry.id)):
            claim.overtaken = "it has a question for the operator"
        case e.ClaimLapsed():
            proofs.claims.pop(entry.work_item, None)
        case e.Checked():
            proofs.claims.pop(entry.work_item, None)
            if not entry.run.passed:
                proofs.failures[entry.work_item] = proofs.failures.get(entry.work_item, 0) + 1
                proofs.last_failure[entry.work_item] = entry.run
        case e.Seen(kind="work_item", values=None):
            for table in (proofs.claims, proofs.failures, proofs.last_failure):
                table.pop(entry.id, None)
        case e.Renamed(kind="work_item"):
            rename_key(proofs.claims, entry)
            rename_key(proofs.failures, entry)
            rename_key(proofs.last_failure, entry)
