"""A wait with `until`: Holon tries the command, with no model, until it succeeds."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from holon.core import novelty
from holon.core.entries import TaskStarted, WaitTried
from holon.core.errors import HolonError
from holon.core.ledger.progress import POLLING
from holon.core.text import one_line, with_detail
from holon.home.store import Change, View
from holon.tasks.control import TaskState
from holon.work import checks, messages, tasks, troubles
from holon.work.waits.kind import Waiting

USUAL_INTERVAL = timedelta(minutes=1)
CANNOT_RUN = (126, 127)  # a shell's statuses for a program that is missing, or is none
LONGEST_DETAIL = 300


def see_to(change: Change, waits: Sequence[Waiting]) -> None:
    polled = {_key(waiting): waiting for waiting in waits if waiting.wait.until}
    specs = [task.spec for task in change.ledger.tasks_in_role("until").values()]
    in_doubt = [spec.summary for spec in specs if spec.work_item in change.items.unreadable]
    for spec, state in tasks.collect_ended(change, "until", but_for=in_doubt):
        if (waiting := polled.get(spec.summary)) and _conclude(change, waiting, spec, state):
            del polled[spec.summary]
    for name, task in change.ledger.tasks_in_role("until").items():
        if not (task.spec.summary in polled or task.is_stopping or task.spec.summary in in_doubt):
            tasks.stop(change, name, report=False)
    for waiting in polled.values():
        if (due := next_try(change, waiting)) and due <= change.now:
            _try(change, waiting)


def next_try(view: View, waiting: Waiting) -> datetime | None:
    if not waiting.wait.until or checks.running(view, "until", _key(waiting)):
        return None
    last = view.ledger.tries.get(_key(waiting))
    return last.at + (waiting.wait.every or USUAL_INTERVAL) if last and last.at <= view.now else view.now


def last_try(view: View, waiting: Waiting) -> str:
    last = view.ledger.tries.get(_key(waiting))
    return last.detail if last else ""


def with_key(waits: Sequence[Waiting], key: str) -> Waiting | None:
    """`key` is the summary of the tasks that try its command."""
    return next((waiting for waiting in waits if _key(waiting) == key), None)


def _key(waiting: Waiting) -> str:
    """The time outlasts a rename of the item. A wait that was written by hand has none."""
    wait = waiting.wait
    return f"{POLLING}{novelty.mark(wait.until, wait.reason, str(wait.since or waiting.work_item)):x}"


def _try(change: Change, waiting: Waiting) -> None:
    workspace = waiting.job.workspace if waiting.job else ""
    check = checks.Standing("until", _key(waiting), waiting.wait.until, "agent", waiting.work_item, workspace)
    try:
        checks.start(change, check)
    except HolonError as error:
        _end(change, waiting, f"cannot start: {error}")


def _conclude(change: Change, waiting: Waiting, spec: TaskStarted, state: TaskState) -> bool:
    """Whether the wait is over."""
    is_hopeless = state.exit_status in CANNOT_RUN and not last_try(change, waiting)
    if state.status == "completed" or is_hopeless:
        outcome = f"cannot be run ({state})" if is_hopeless else "has succeeded"
        printed = tasks.printed_by_check(change, spec.id)
        _end(change, waiting, f"{outcome}. Output:\n{printed}" if printed else f"{outcome}, with no output.")
        return True
    printed = tasks.printed_by(change, spec.id)
    crash = checks.crash_in(state, printed)
    troubles.note(change, "wait", spec.summary, crash and f"that {crash}")
    ending = one_line(printed[-LONGEST_DETAIL:], LONGEST_DETAIL)
    change.record(WaitTried(key=spec.summary, detail=with_detail(str(state), ending)))
    return False


def _end(change: Change, waiting: Waiting, what_happened: str) -> None:
    waiting.replace_with(change, None)
    text = f"Your wait is over: `{one_line(waiting.wait.until, 200)}` {what_happened}"
    messages.post(change, "task", text, source=_key(waiting), work_item=waiting.work_item, job=waiting.job)
