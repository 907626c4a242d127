from typing import Annotated

from holon.core.items import PlanStatus, Step, WorkItem
from holon.core.records import Values, fields_of
from holon.home.store import Change
from holon.tools.base import Call, Tool
from holon.views.base import fields_as_json
from holon.views.items import all_items, one_item
from holon.work import checkpoints, items, workspaces

ItemId = Annotated[str | None, "default: current"]


class CreateWorkItem(Tool, frozen=True, kw_only=True):
    """Record work of several steps, or with a wait. It becomes current."""

    objective: str
    done_when: Annotated[str, "checkable completion criteria"] = ""
    verify: Annotated[str, "a command that Holon runs when you complete the item, and that must pass"] = ""
    plan: str = ""
    plan_status: PlanStatus = "draft"
    todo_list: list[Step] = []

    def run(self, call: Call) -> Values:
        return _and_follow(call, call.once(self.change))

    def change(self, change: Change) -> Values:
        given = {key: getattr(self, key) for key in fields_of(CreateWorkItem) if key != "verify"}
        if items.is_bare_job(change, name := change.ledger.current):  # that is this very work
            plan = {"done_when": self.done_when, "plan": self.plan or self.objective, "todo_list": self.todo_list}
            if change.items.records[name].check(change.settings.agent.verify):
                plan["done_when"] = self.done_when or "Its check passes."
            elif self.verify:
                plan["verify"] = self.verify
            items.revise(change, name, **plan)
        else:
            if self.verify and not change.settings.agent.verify:
                given |= {"verify": self.verify, "verify_set_by": "agent"}
            item = WorkItem(**given, workspace=workspaces.of_job(change))
            name = items.pick(change, items.create(change, item))
        check = change.items.records[name].check(change.settings.agent.verify)
        if check and check.set_by == "operator":
            return {"work_item_id": name, "verify": check.command, "verify_set_by": check.set_by}
        return {"work_item_id": name}


class UpdateWorkItem(Tool, frozen=True, kw_only=True):
    """Change the fields that you give. The plan and the todo list are your memory of the work."""

    blank_clears = ("verify", "priority", "depends_on", "blocked_by", "clear_wait")

    work_item_id: ItemId = None
    objective: str | None = None
    done_when: str | None = None
    verify: str | None = None
    plan: str | None = None
    plan_status: PlanStatus | None = None
    todo_list: Annotated[list[Step] | None, "replaces the whole list"] = None
    priority: Annotated[int | None, "lowest first"] = None
    depends_on: list[str] | None = None
    blocked_by: Annotated[str | None, "any text holds the item for the operator"] = None
    clear_wait: bool | None = None

    def change(self, change: Change) -> Values:
        given = {key: value for key in fields_of(UpdateWorkItem) if (value := getattr(self, key)) is not None}
        if given.pop("clear_wait", False):
            given["wait"] = None
        return items.revise(change, given.pop("work_item_id", None), **given)


class PickWorkItem(Tool, frozen=True, kw_only=True):
    """Make an open item the current one for this turn."""

    work_item_id: str

    def run(self, call: Call) -> Values:
        return _and_follow(call, call.once(self.change))

    def change(self, change: Change) -> Values:
        return {"work_item_id": items.pick(change, self.work_item_id)}


def _and_follow(call: Call, result: Values) -> Values:
    """An engine edits files by its own means, so from here on those are put down to the item that is now current."""
    if call.store.ledger.turn and call.store.ledger.turn.engine:
        checkpoints.before_change(call.store)
    return result


class GetWorkItem(Tool, frozen=True, kw_only=True):
    """Read an item, and its brief if it has one."""

    work_item_id: ItemId = None

    def run(self, call: Call) -> Values:
        view = call.store.view()
        name = items.named_or_current(view, self.work_item_id)
        return {"work_item_id": name, **fields_as_json(one_item(view, name))}


class ListWorkItems(Tool, frozen=True, kw_only=True):
    """List items in working order."""

    include_finished: bool = False

    def run(self, call: Call) -> Values:
        keys = ("id", "objective", "state", "plan_status", "priority", "readiness", "reason")
        listed = all_items(call.store.view(), finished_too=self.include_finished)
        return {"work_items": [fields_as_json(item, *keys) for item in listed]}
