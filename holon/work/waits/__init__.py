"""Waits. Each look asks of every wait whether it still holds, so a release that a stale save undid happens again.

A kind of wait has a name in `core/items.py`, a module here, and a row in `KINDS`.
"""

from holon.core.items import Wait, Wake
from holon.core.ledger.progress import RECHECK
from holon.core.records import Values
from holon.home.store import Change, View
from holon.work import items, messages
from holon.work.waits import polling
from holon.work.waits.external import External
from holon.work.waits.kind import Kind, Waiting
from holon.work.waits.operator_input import OperatorInput
from holon.work.waits.task_result import TaskResult
from holon.work.waits.timer import Timer

KINDS: dict[Wake, Kind] = {
    "task_result": TaskResult(),
    "operator_input": OperatorInput(),
    "external": External(),
    "timer": Timer(),
}


def begin(change: Change, wait: Wait, work_item: str | None) -> Values:
    """Put the named or current item, or else the agent itself, to sleep, unless the thing has happened already."""
    name = items.find_open(change, work_item) if work_item or change.ledger.current else ""
    return KINDS[wait.wake].begin(change, Waiting(name, change.ledger.job, wait))


def all_waits(view: View) -> list[Waiting]:
    records = view.items.records
    of_items = [Waiting(name, None, item.wait) for name, item in records.items() if item.wait and item.is_open]
    return of_items + [Waiting("", own.job, own.wait) for own in view.ledger.waits if own.wait]


def release_finished(change: Change) -> None:
    polling.see_to(change, all_waits(change))
    for waiting in all_waits(change):
        kind = KINDS[waiting.wait.wake]
        if happened := kind.why_over(change, waiting):
            waiting.replace_with(change, None)
            if not kind.has_message(change, waiting):
                _tell(change, waiting, f"Your wait is over: {happened}.")
        elif waiting.recheck_at and waiting.recheck_at <= change.now:
            advice = kind.time_out(change, waiting)
            _tell(change, waiting, f"Your wait for {waiting.wait} timed out. {advice}", RECHECK)


def _tell(change: Change, waiting: Waiting, text: str, source: str = "") -> None:
    messages.post(change, "runtime", text, source=source, work_item=waiting.work_item, job=waiting.job)
