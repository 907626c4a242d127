"""The tasks whose end has not been recorded."""

from datetime import datetime

from msgspec.structs import replace

from holon.core import entries as e
from holon.core.ledger.parts import Part, remember_as_newest, rename_owner
from holon.core.roles import ROLES, Role

REMEMBERED_CURSORS = 100


class Task(Part):
    spec: e.TaskStarted
    inline_until: datetime | None  # whoever started it means to collect the result by then
    is_reported: bool  # whether its result will come to the agent as a message
    is_held: bool  # for the operator's approval
    is_stopping: bool = False

    @property
    def role(self) -> Role:
        return ROLES[self.spec.role]

    @property
    def awaits_approval(self) -> bool:
        return self.is_held and not self.is_stopping


def fold(tasks: dict[str, Task], entry: e.Entry) -> None:
    match entry:
        case e.TaskStarted():
            is_reported = ROLES[entry.role].is_reported
            tasks[entry.id] = Task(entry, entry.inline_until, is_reported, is_held=entry.needs_approval)
        case e.TaskBackgrounded() if task := tasks.get(entry.id):
            task.inline_until = None
        case e.Approved() if task := tasks.get(entry.id):
            task.is_held = False
        case e.TaskStopping() if task := tasks.get(entry.id):
            task.is_stopping, task.is_reported = True, entry.report
        case e.TaskEnded():
            tasks.pop(entry.id, None)
        case e.Renamed(kind="work_item"):
            rename_owner((task.spec for task in tasks.values()), entry)
        case e.Renamed(kind="timer"):
            for task in tasks.values():
                if (task.spec.role, task.spec.summary) == ("check", entry.old):
                    task.spec = replace(task.spec, summary=entry.new)


def fold_shown(shown: dict[str, e.OutputShown], entry: e.Entry) -> None:
    """How much of each task's output the agent has seen. It is kept after the end, when the rest may be asked for."""
    if isinstance(entry, e.OutputShown):
        remember_as_newest(shown, entry.id, entry, REMEMBERED_CURSORS)
