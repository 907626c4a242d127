"""Waits. Each look asks of every wait whether it still holds, so a release that a stale save undid happens again."""

from datetime import UTC, datetime
from typing import NamedTuple

from msgspec.structs import replace

from holon.core.entries import AgentWaits, Message, StoodInForWait
from holon.core.errors import InvalidError, NotFoundError
from holon.core.items import Wait, WorkItem
from holon.core.jobs import Job
from holon.core.records import to_values
from holon.home.store import Change, View
from holon.work import callbacks, items, messages, questions, tasks, timers, workspaces


class Waiting(NamedTuple):
    work_item: str  # "" if the wait is the agent's own, or a job's
    job: Job | None
    wait: Wait


def begin(change: Change, wait: Wait, work_item: str | None) -> dict[str, object]:
    """Put the named or current item, or else the agent itself, to sleep, unless the thing has happened already."""
    name = items.find_open(change, work_item) if work_item or change.ledger.current else ""
    if wait.wake == "operator_input":
        if not wait.reason.strip():
            raise InvalidError("reason is empty; put the question for the operator there")
        if not name:
            item = WorkItem(objective=_objective_of(change, wait), workspace=workspaces.of_job(change))
            name = items.create(change, item)
            items.pick(change, name)
        if any(message.question and message.work_item == name for message in change.ledger.pending):
            return {"status": "already_happened", "detail": "the operator has just answered; read that first"}
        questions.ask(change, name, wait.reason, wait.recheck_at)
        return {"status": "waiting", "work_item_id": name}
    wait = replace(wait, resource=_resource(change, wait))
    if wait.wake == "task_result":
        tasks.report_if_ended(change, wait.resource)
    if wait.wake == "external" and (expected := callbacks.active(change, name)):
        wait = replace(wait, callback=expected[-1].id)
    if happened := _called_early(change, name, wait) or _why_over(change, name, wait):
        return {"status": "already_happened", "detail": f"{happened}; go on"}
    _set(change, Waiting(name, change.ledger.job, wait), wait)
    return {"status": "waiting", "work_item_id": name or None, "wait": to_values(wait)}


def all_waits(view: View) -> list[Waiting]:
    records = view.items.records
    of_items = [Waiting(name, None, item.wait) for name, item in records.items() if item.is_open and item.wait]
    return of_items + [Waiting("", own.job, own.wait) for own in view.ledger.waits if own.wait]


def recheck_time(wait: Wait) -> datetime | None:
    return wait.recheck_at.astimezone(UTC) if wait.recheck_at else None


def release_finished(change: Change) -> None:
    for waiting in all_waits(change):
        name, job, wait = waiting
        if happened := _why_over(change, name, wait):
            _set(change, waiting, None)
            if not any(_releases(message, name, wait) for message in change.ledger.pending):
                messages.post(change, "runtime", f"Your wait is over: {happened}.", work_item=name, job=job)
        elif (due := recheck_time(wait)) and due <= change.now:
            is_question = wait.wake == "operator_input"  # only the operator closes one
            _set(change, waiting, replace(wait, recheck_at=None) if is_question else None)
            advice = "Look at how things stand, then go on or wait again."
            text = f"Your wait for {wait} timed out. {'The question stays open.' if is_question else advice}"
            messages.post(change, "runtime", text, work_item=name, job=job)


def _set(change: Change, waiting: Waiting, wait: Wait | None) -> None:
    if waiting.work_item:
        change.update(change.items, waiting.work_item, wait=wait)
    else:
        change.record(AgentWaits(wait=wait, job=waiting.job))


def _resource(change: Change, wait: Wait) -> str:
    try:
        if wait.wake == "timer":
            return change.timers.find(wait.resource)
        is_unknown_task = wait.wake == "task_result" and wait.resource not in change.ledger.tasks
        return tasks.find(change.agent, wait.resource) if is_unknown_task else wait.resource
    except NotFoundError:
        noun, tool = ("timer", "CreateTimer") if wait.wake == "timer" else ("task", "ExecCommand")
        raise NotFoundError(
            f"resource {wait.resource!r} is not a {noun} of agent {change.agent.name!r}; "
            f"call {tool} first, and give the {noun}_id that it returns"
        ) from None


def _releases(message: Message, work_item: str, wait: Wait) -> bool:
    if wait.wake == "external":
        return message.origin == "callback" and message.work_item == work_item
    origin = {"timer": "timer", "task_result": "task"}.get(wait.wake)
    return message.origin == origin and message.source == wait.resource


def _called_early(change: Change, work_item: str, wait: Wait) -> str | None:
    """A callback may come, and even be shown to the model, between handing out its URL and waiting for it."""
    turn = change.ledger.turn
    if wait.wake != "external" or turn is None:
        return None
    unused = [
        message for message in (*turn.given.messages, *change.ledger.pending) if message.id not in turn.given.acted_on
    ]
    if early := [message.id for message in unused if _releases(message, work_item, wait)]:
        change.record(StoodInForWait(messages=early))
        return "the callback has been called during this turn (to wait for another call, use WaitFor again)"
    return None


def _why_over(change: Change, work_item: str, wait: Wait) -> str | None:
    name, has_message = wait.resource, any(_releases(message, work_item, wait) for message in change.ledger.pending)
    if wait.wake == "external" and has_message:
        return "the callback has been called"
    if wait.wake == "external" and wait.callback and not callbacks.active(change, work_item):
        callback = change.ledger.callbacks.get(wait.callback)
        status = callback.status(change.now) if callback else "not known on this machine"
        return f"callback {wait.callback} is {status}"
    if wait.wake == "task_result" and name not in change.ledger.tasks:
        is_known = name and (change.agent.tasks / name).is_dir()
        return f"task {name} has ended" if is_known else f"task {name} is not known on this machine"
    if wait.wake == "timer" and name not in change.timers.unreadable:
        timer = change.timers.records.get(name)
        if timer is None:
            return f"timer {name} does not exist any more"
        if timer.status == "cancelled":
            return f"timer {name} was cancelled"
        if has_message or not (timers.next_firing(change, name) or timers.running_check(change, name)):
            return f"timer {name} has fired"
    return None


def _objective_of(change: Change, wait: Wait) -> str:
    """For the item that a bare question creates: what the operator asked for, or else the question."""
    delivered = change.ledger.turn.given.messages if change.ledger.turn else []
    return next((message.text[:2000] for message in delivered if message.origin == "operator"), wait.reason)
