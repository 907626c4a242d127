"""The life of a WorkItem."""

from typing import Any

from msgspec.structs import replace

from holon.core.briefs import Account, CheckRun, write_brief
from holon.core.checks import Check
from holon.core.entries import Briefed, Picked
from holon.core.errors import HolonError, InvalidError
from holon.core.items import Outcome, WorkItem
from holon.core.jobs import Job
from holon.core.records import Values
from holon.home import config
from holon.home.store import Change, View
from holon.work import callbacks, messages, receipts, tasks, timers, workspaces

LONGEST_OBJECTIVE = 2000  # of an item that is made from a message


def create(change: Change, item: WorkItem) -> str:
    item = replace(item, depends_on=[change.items.find(other) for other in item.depends_on])
    return change.create(change.items, item.objective, item, spell_out=("state", "plan_status"))


def create_for_turn(change: Change, otherwise: str) -> str:
    """For a turn that must ask something and has no item. Its objective is the operator's request, or `otherwise`."""
    requests = (message.text for message in messages.given(change) if message.origin == "operator")
    item = WorkItem(objective=next(requests, otherwise)[:LONGEST_OBJECTIVE], workspace=workspaces.of_job(change))
    return pick(change, create(change, item))


def create_for_job(change: Change, job: Job, request: str) -> str:
    item = WorkItem(objective=request[:LONGEST_OBJECTIVE], plan_status="ready", verify=job.verify)
    return create(change, replace(item, workspace=job.workspace))


def is_bare_job(view: View, name: str) -> bool:
    """Whether it only stands for a `holon run --verify` or a child's job, and the agent has not planned it."""
    job, item, settings = view.ledger.job_of.get(name), view.items.records.get(name), view.settings.agent
    if not (item and item.is_open) or item.done_when or item.plan or item.todo_list:
        return False
    if settings.parent and name == view.agent.name:
        return not settings.command  # a script may well print a line, and mean to go on
    return bool(job and job.verify and item.verify) and item.verify_set_by == "operator"


def find_open(view: View, wanted: str | None) -> str:
    """The item that `wanted` names, or else the current one."""
    return view.items.find_open(named_or_current(view, wanted))


def named_or_current(view: View, wanted: str | None) -> str:
    if not (name := wanted or view.ledger.current):
        raise HolonError("there is no current WorkItem; give work_item_id, or create one")
    return view.items.find(name)


def pick(change: Change, wanted: str) -> str:
    name = find_open(change, wanted)
    change.record(Picked(work_item=name))
    return name


def revise(change: Change, wanted: str | None, **fields: Any) -> Values:
    """An agent's own update. Where a person has changed the same key unseen, the person wins."""
    name = find_open(change, wanted)
    clears_question = fields.get("plan_status", "needs_input") != "needs_input" or "wait" in fields
    if change.items.records[name].asks and clears_question:
        raise HolonError(f"{name} waits for the operator's answer, and only that clears needs_input; leave it as it is")
    if "depends_on" in fields:
        fields["depends_on"] = [change.items.find(other) for other in fields["depends_on"]]
    if "verify" in fields:
        fields = _with_own_check(change, name, fields)
    kept = sorted(fields.keys() & unread_edits(change, name))
    change.update(change.items, name, **{key: value for key, value in fields.items() if key not in kept})
    note = {"not_changed": f"{', '.join(kept)}: the operator has just edited this; read that first"} if kept else {}
    return {"work_item_id": name, **note}


def check_of(view: View, name: str) -> Check | None:
    """Raises if agent.toml is broken, rather than let an item pass without its default check."""
    return view.items.records[name].check(config.read_agent_config(view.agent.path).verify)


def _with_own_check(view: View, name: str, fields: Values) -> Values:
    check = check_of(view, name)
    if check is None or check.set_by == "agent":
        return fields | {"verify_set_by": "agent" if fields["verify"] else "operator"}
    if fields["verify"] != check.command:
        raise HolonError(
            f"the check of {name}, `{check.command}`, is the {check.set_by}'s, and you cannot change it; "
            "make it pass, ask the operator, or end the item as failed"
        )
    return {key: value for key, value in fields.items() if key != "verify"}


def unread_edits(view: View, name: str) -> set[str]:
    """The fields that a person has changed during this turn, unknown to the agent."""
    pending = view.ledger.pending if view.ledger.turn else []
    return {field for message in pending if message.work_item == name for field in message.edited_fields}


def call_off(change: Change, name: str, how: str, *, quiet: bool = False) -> None:
    """Tell the agent that a person has ended an item."""
    text = f"WorkItem {name} was {how}. Do no more on it."
    messages.post(change, "edit", text, work_item=name, edited_fields=["state"], quiet=quiet)


def require_not_called_off(view: View) -> None:
    """What the model asked for before it learnt that a person had ended its item is no longer wanted."""
    if (turn := view.ledger.turn) and "state" in unread_edits(view, turn.ended_item):
        raise HolonError(f"not run: the operator has ended WorkItem {turn.ended_item}; read that first")


def finish(
    change: Change, wanted: str | None, outcome: Outcome, account: Account, passing_run: CheckRun | None = None
) -> str:
    """Whatever its check says. An agent completes an item only by way of `work/verification.py`."""
    name = find_open(change, wanted)
    require_summary(account)
    item = change.items.records[name]
    if outcome == "cancelled":
        _stop_tasks(change, name)  # now, so that the brief does not say that they run on
    brief = write_brief(name, item, outcome, change.now, account, receipts.receipt_for(change, name, passing_run))
    change.update(change.items, name, state=outcome, wait=None)
    change.record(Briefed(work_item=name, outcome=outcome, text=brief))  # second, so that a newer file means an edit
    wind_down(change, name, stop_tasks=False)
    return name


def require_summary(account: Account) -> None:
    if not account.summary.strip():
        raise InvalidError("the summary is empty; say what was done")


def wind_down(change: Change, name: str, *, stop_tasks: bool) -> None:
    """End what belongs to an item that has ended. Unless it was called off, its tasks run on."""
    unread = (message.source for message in change.ledger.pending if message.origin == "timer")
    checked = (task.spec.summary for task in change.ledger.tasks_in_role("check").values())
    change.timers.fetch([*unread, *checked])  # a timer may have ended while its last firing has not
    for timer_name, timer in list(change.timers.records.items()):
        if timer.work_item == name:
            timers.cancel(change, timer_name)
    callbacks.revoke_with(change, name)
    _stop_tasks(change, name, only_its_check=not stop_tasks)


def _stop_tasks(change: Change, name: str, *, only_its_check: bool = False) -> None:
    for task_name, task in list(change.ledger.tasks.items()):
        if task.spec.work_item == name and (task.spec.role == "verify" or not only_its_check):
            tasks.stop(change, task_name, report=False)
