"""The checks that the operator has approved. One approval covers every run of that command for the same owner."""

from collections.abc import Mapping

from holon.core import entries as e
from holon.core.ledger.tasks import Task

REMEMBERED = 500


def mark_of(spec: e.TaskStarted) -> str:
    from hashlib import sha256

    return sha256(ascii((spec.role, spec.summary, spec.workdir, spec.command)).encode()).hexdigest()[:32]


def fold(approved: list[str], entry: e.Entry, tasks: Mapping[str, Task]) -> None:
    if isinstance(entry, e.Approved) and (task := tasks.get(entry.id)) and task.role.repeats:
        approved[:] = [*approved, mark_of(task.spec)][-REMEMBERED:]
