"""Waits. Each look asks of every wait whether it still holds, so a release that a stale save undid happens again."""

from datetime import UTC, datetime

from msgspec.structs import replace

from holon.core.entries import AgentWaits
from holon.core.errors import InvalidError, NotFoundError
from holon.core.items import Wait, WorkItem
from holon.core.records import to_values
from holon.home.store import Change, View
from holon.ops import items, messages, questions, tasks, timers


def begin(change: Change, wait: Wait, work_item: str | None) -> dict[str, object]:
    """Put the named or current item, or else the agent itself, to sleep, unless the thing has happened already."""
    name = items.find_open(change, work_item) if work_item or change.ledger.current else ""
    if wait.wake == "operator_input":
        if not wait.reason.strip():
            raise InvalidError("reason is empty; put the question for the operator there")
        if not name:
            name = items.create(
                change, WorkItem(objective=_objective_of(change, wait), workspace=change.ledger.workspace)
            )
            items.pick(change, name)
        questions.ask(change, name, wait.reason, wait.recheck_at)
        return {"status": "waiting", "work_item_id": name}
    wait = replace(wait, resource=_resource(change, wait))
    if wait.wake == "task_result":
        tasks.report_if_ended(change, wait.resource)
    if happened := _why_over(change, wait):
        return {"status": "already_happened", "detail": f"{happened}; go on"}
    _set(change, name, wait)
    return {"status": "waiting", "work_item_id": name or None, "wait": to_values(wait)}


def all_waits(view: View) -> dict[str, Wait]:
    """By item; the agent's own is under ""."""
    waits = {name: item.wait for name, item in view.items.records.items() if item.is_open and item.wait}
    return waits | ({"": view.ledger.wait} if view.ledger.wait else {})


def recheck_time(wait: Wait) -> datetime | None:
    return wait.recheck_at.astimezone(UTC) if wait.recheck_at else None


def release_finished(change: Change) -> None:
    for name, wait in all_waits(change).items():
        if happened := _why_over(change, wait):
            _set(change, name, None)
            if not any(message.source == wait.resource and not message.quiet for message in change.ledger.pending):
                messages.post(change, "runtime", f"Your wait is over: {happened}.", work_item=name)
        elif (due := recheck_time(wait)) and due <= change.now:
            is_question = wait.wake == "operator_input"  # only the operator closes one
            _set(change, name, replace(wait, recheck_at=None) if is_question else None)
            advice = (
                "The question stays open." if is_question else "Look at how things stand, then go on or wait again."
            )
            messages.post(change, "runtime", f"Your wait for {wait} timed out. {advice}", work_item=name)


def _set(change: Change, name: str, wait: Wait | None) -> None:
    if name:
        change.update(change.items, name, wait=wait)
    else:
        change.record(AgentWaits(wait=wait))


def _resource(change: Change, wait: Wait) -> str:
    try:
        if wait.wake == "timer":
            return change.timers.find(wait.resource)
        return tasks.find(change.agent, wait.resource) if wait.wake == "task_result" else wait.resource
    except NotFoundError:
        noun, tool = ("timer", "CreateTimer") if wait.wake == "timer" else ("task", "ExecCommand")
        raise NotFoundError(
            f"resource {wait.resource!r} is not a {noun} of agent {change.agent.name!r}; "
            f"call {tool} first, and give the {noun}_id that it returns"
        ) from None


def _why_over(change: Change, wait: Wait) -> str | None:
    name = wait.resource
    if wait.wake == "task_result" and name not in change.ledger.tasks:
        is_known = name and (change.agent.tasks / name).is_dir()
        return f"task {name} has ended" if is_known else f"task {name} is not known on this machine"
    if wait.wake == "timer" and name not in change.timers.unreadable:
        timer = change.timers.records.get(name)
        if timer is None:
            return f"timer {name} does not exist any more"
        if timer.status == "cancelled":
            return f"timer {name} was cancelled"
        if messages.undelivered(change, "timer", name) or timers.next_firing(change, name) is None:
            return f"timer {name} has fired"
    return None


def _objective_of(change: Change, wait: Wait) -> str:
    """For the item that a bare question creates: what the operator asked for, or else the question."""
    delivered = change.ledger.turn.messages if change.ledger.turn else []
    return next((message.text[:2000] for message in delivered if message.origin == "operator"), wait.reason)
