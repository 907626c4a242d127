"""The work on each open WorkItem: which one is current, how it has gone, and what the operator has said about it."""

from collections.abc import Collection, Mapping
from datetime import datetime

from holon.core import entries as e
from holon.core.briefs import code
from holon.core.ledger.parts import Part, rename_key
from holon.core.ledger.tasks import Task
from holon.core.ledger.turn import Turn
from holon.core.records import Values

REMEMBERED_WAITS = 20  # for each item
REMEMBERED_INSTRUCTIONS = 200  # for each item: the first and the last


class Effort(Part):
    started_at: datetime
    first_id: str  # the item's id before any rename
    past_waits: list[Values] = []
    waits_since: datetime | None = None  # when Holon last wrote its wait
    stalls: int = 0  # turns in a row without progress
    failed_command: str = ""  # in words, its last command if that did not succeed
    failed_edit: str = ""  # the error of its last WriteFile or EditFile, if there was one


class Items(Part):
    current: str = ""
    efforts: dict[str, Effort] = {}  # for the open items that have been current
    instructions: dict[str, list[e.Message]] = {}

    def stalls_of(self, name: str) -> int:
        return self.efforts[name].stalls if name in self.efforts else 0


def fold(
    items: Items, entry: e.Entry, turn: Turn | None, open_items: Collection[str], tasks: Mapping[str, Task]
) -> None:
    """`tasks` are as they stood before the entry."""
    match entry:
        case e.TurnStarted():
            _pick(items, entry)
        case e.Picked():
            _pick(items, entry)
            _note_instructions(items, turn, open_items)
        case e.Delivered():
            _note_instructions(items, turn, open_items)
        case e.TurnEnded() if turn and (effort := items.efforts.get(turn.work_item)):
            effort.stalls = 0 if turn.has_progressed else effort.stalls + 1
        case e.Declined() if turn and not turn.has_acted:  # or the words would be declined with each of its turns
            for said in items.instructions.values():
                said[:] = [message for message in said if message not in turn.given.messages]
        case e.TaskEnded() if (task := tasks.get(entry.id)) and task.spec.role == "task" and not task.is_stopping:
            if effort := items.efforts.get(task.spec.work_item):
                status = entry.status if entry.exit_status is None else f"exit status {entry.exit_status}"
                effort.failed_command = "" if entry.status == "completed" else f"{code(task.spec.command)}, {status}"
        case e.ToolResult(name="WriteFile" | "EditFile") if effort := items.efforts.get(items.current):
            effort.failed_edit = code(str(entry.result["error"]), 160) if "error" in entry.result else ""
        case e.Seen(kind="work_item", values=None):
            items.efforts.pop(entry.id, None)
            items.instructions.pop(entry.id, None)
            if items.current == entry.id:
                items.current = ""
        case e.Changed(kind="work_item") | e.Seen(kind="work_item") if effort := items.efforts.get(entry.id):
            effort.stalls = 0
            if isinstance(entry, e.Changed) and "wait" in entry.values:
                effort.waits_since = entry.at
            if isinstance(entry, e.Changed) and entry.was.get("wait"):
                effort.past_waits = [*effort.past_waits, entry.was["wait"]][-REMEMBERED_WAITS:]
        case e.Renamed(kind="work_item"):
            rename_key(items.efforts, entry)
            rename_key(items.instructions, entry)
            if items.current == entry.old:
                items.current = entry.new


def _pick(items: Items, entry: e.TurnStarted | e.Picked) -> None:
    items.current = entry.work_item
    if items.current:
        items.efforts.setdefault(items.current, Effort(entry.at, items.current))


def _note_instructions(items: Items, turn: Turn | None, open_items: Collection[str]) -> None:
    for message in turn.given.messages if turn else ():
        if message.origin == "operator":
            for name in _concerned(items, message):
                if name in open_items:
                    _add_once(items.instructions.setdefault(name, []), message)


def _concerned(items: Items, message: e.Message) -> Collection[str]:
    """A message that names no item may be about any that is under way, unless it is a job's."""
    if message.work_item:
        return [message.work_item]
    return [items.current] if message.job else items.efforts.keys()


def _add_once(said: list[e.Message], message: e.Message) -> None:
    if not any((earlier.text, earlier.question) == (message.text, message.question) for earlier in said):
        said.append(message)
        if len(said) > REMEMBERED_INSTRUCTIONS:
            del said[REMEMBERED_INSTRUCTIONS // 2]
