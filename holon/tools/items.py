from typing import Annotated, Literal

from holon.core.briefs import Account
from holon.core.entries import Yielded
from holon.core.errors import HolonError
from holon.core.items import PlanStatus, Step, WorkItem
from holon.core.records import Values, fields_of
from holon.home.store import Change
from holon.tools.base import Call, Tool
from holon.views.base import fields_as_json
from holon.views.items import all_items, one_item
from holon.work import items, workspaces

ItemId = Annotated[str | None, "default: the current item"]


class CreateWorkItem(Tool, frozen=True, kw_only=True):
    """Record work that takes several steps or may have to wait. It becomes the current item."""

    objective: str
    done_when: Annotated[str, "checkable completion criteria"] = ""
    plan: str = ""
    plan_status: PlanStatus = "draft"
    todo_list: list[Step] = []

    def change(self, change: Change) -> Values:
        given = {key: getattr(self, key) for key in fields_of(CreateWorkItem)}
        name = items.create(change, WorkItem(**given, workspace=workspaces.of_job(change)))
        return {"work_item_id": items.pick(change, name)}


class UpdateWorkItem(Tool, frozen=True, kw_only=True):
    """Change the fields that you give. Keep the plan and the todo list true: they are your memory of the work."""

    work_item_id: ItemId = None
    objective: str | None = None
    done_when: str | None = None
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

    def change(self, change: Change) -> Values:
        return {"work_item_id": items.pick(change, self.work_item_id)}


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


class CompleteWorkItem(Tool, frozen=True, kw_only=True):
    """Finish an item and write its brief for the operator. Ends the turn."""

    summary: Annotated[str, "what was done"]
    why: Annotated[str, "the reasons for the choices made"] = ""
    changes: list[str] = []
    verification: Annotated[str, "what you ran and saw that answers done_when; say what you did not check"] = ""
    outcome: Literal["completed", "failed"] = "completed"
    work_item_id: ItemId = None

    def change(self, change: Change) -> Values:
        is_model = (
            change.ledger.turn and change.ledger.turn.step.calls
        )  # a script cannot read messages until its next turn
        edited = items.unread_edits(change, items.find_open(change, self.work_item_id))
        if is_model and edited & {"objective", "done_when"}:
            raise HolonError("the operator has just changed what the item asks for; read that first")
        account = Account(self.summary, self.why, self.changes, self.verification)
        name = items.finish(change, self.work_item_id, self.outcome, account)
        change.record(Yielded())
        return {"work_item_id": name, "state": self.outcome, "brief": str(change.agent.brief(name))}
