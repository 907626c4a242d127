"""The life of a WorkItem."""

from typing import Any

from msgspec.structs import replace

from holon.core.briefs import Account, write_brief
from holon.core.entries import Briefed, Picked
from holon.core.errors import HolonError, InvalidError
from holon.core.items import Outcome, WorkItem
from holon.core.records import Values
from holon.home.store import Change, View
from holon.work import callbacks, messages, tasks, timers


def create(change: Change, item: WorkItem) -> str:
    item = replace(item, depends_on=[change.items.find(other) for other in item.depends_on])
    return change.create(change.items, item.objective, item, spell_out=("state", "plan_status"))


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
    kept = sorted(fields.keys() & unread_edits(change, name))
    change.update(change.items, name, **{key: value for key, value in fields.items() if key not in kept})
    note = {"not_changed": f"{', '.join(kept)}: the operator has just edited this; read that first"} if kept else {}
    return {"work_item_id": name, **note}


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


def finish(change: Change, wanted: str | None, outcome: Outcome, account: Account) -> str:
    name = find_open(change, wanted)
    if not account.summary.strip():
        raise InvalidError("the summary is empty; say what was done")
    item = change.items.records[name]
    brief = write_brief(name, item, outcome, change.now, account)
    change.update(change.items, name, state=outcome, wait=None)
    change.record(Briefed(work_item=name, outcome=outcome, text=brief))  # second, so that a newer file means an edit
    wind_down(change, name, stop_tasks=outcome == "cancelled")
    return name


def wind_down(change: Change, name: str, *, stop_tasks: bool) -> None:
    """End what belongs to an item that has ended. Unless it was called off, its tasks run on."""
    for timer_name, timer in list(change.timers.records.items()):
        if timer.work_item == name:
            timers.cancel(change, timer_name)
    callbacks.revoke_with(change, name)
    if stop_tasks:
        for task_name, task in list(change.ledger.tasks.items()):
            if task.spec.work_item == name:
                tasks.stop(change, task_name, report=False)
