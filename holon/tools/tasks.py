from datetime import timedelta
from typing import Annotated

from holon.core.entries import Yielded
from holon.core.errors import InvalidError
from holon.core.items import Wait
from holon.core.records import Values
from holon.core.times import milliseconds
from holon.home.store import Change
from holon.tasks import output
from holon.tasks.control import Keeper, TaskState
from holon.tools.base import Call, Tool
from holon.views.base import fields_as_json
from holon.views.tasks import all_tasks
from holon.work import children, tasks, waits

LONGEST_YIELD_MS = 300_000
COLLECTION_MARGIN = timedelta(seconds=2)
LISTED_TASKS = 30


class ExecCommand(Tool, frozen=True, kw_only=True):
    """Run a shell command. If it outlasts the yield time it goes on in the background, and its result comes as a
    message: call WaitFor(task_result). Do not use `&`: what a command leaves behind is ended."""

    changes_files = True

    cmd: str
    workdir: Annotated[str, "default: the workspace"] = ""
    yield_time_ms: Annotated[int, "default 10000; 0 for a command known to be long"] = 10_000
    timeout_ms: Annotated[int | None, "end it after this long"] = None
    accepts_input: Annotated[bool, "keep stdin open for TaskInput"] = False

    def run(self, call: Call) -> Values:
        if self.yield_time_ms < 0:
            raise InvalidError("yield_time_ms is negative; give 0 or more")
        name = call.once(self.change)["task_id"]
        if (task := call.store.ledger.tasks.get(name)) and task.is_held:
            held = {"status": "awaiting_approval", "exit_status": None, "output": ""}
            return {"task_id": name, "approval_id": name, **held}
        return _await(call, name, self._patience.total_seconds())

    def change(self, change: Change) -> Values:
        timeout = milliseconds(self.timeout_ms, "timeout_ms")
        command = tasks.Command(self.cmd, workdir=self.workdir, timeout=timeout, accepts_input=self.accepts_input)
        name = tasks.run(change, command, inline_for=self._patience + COLLECTION_MARGIN)
        if change.ledger.tasks[name].is_held:
            waits.begin(change, Wait(wake="task_result", resource=name, reason="the operator's approval"), None)
            change.record(Yielded(at_once=True))
        return {"task_id": name}

    @property
    def _patience(self) -> timedelta:
        return timedelta(milliseconds=min(self.yield_time_ms, LONGEST_YIELD_MS))


class ListTasks(Tool, frozen=True, kw_only=True):
    """List running and recent tasks."""

    def run(self, call: Call) -> Values:
        everything = all_tasks(call.store.agent)
        older, recent = everything[:-LISTED_TASKS], everything[-LISTED_TASKS:]
        listed = [task for task in older if task.status == "running"] + recent
        keys = ("id", "summary", "status", "exit_status", "started_at")
        return {"tasks": [fields_as_json(task, *keys) for task in listed]}


class TaskOutput(Tool, frozen=True, kw_only=True):
    """A task's status, and the start and end of its output so far."""

    task_id: str
    offset: Annotated[int | None, "read on from this byte instead"] = None

    def run(self, call: Call) -> Values:
        keeper = Keeper(call.store.agent, tasks.find(call.store.agent, self.task_id))
        result = _result(keeper, keeper.state())
        if self.offset is None:
            return result
        start = max(self.offset, 0)
        end = min(start + tasks.EXCERPT_BYTES, output.size(keeper.folder))
        return result | {"output": output.read(keeper.folder, start, end).decode(errors="replace"), "next_offset": end}


class TaskInput(Tool, frozen=True, kw_only=True):
    """Write to the stdin of a task that accepts input."""

    changes_files = True

    task_id: str
    text: Annotated[str, "sent as it is: end a line with \\n"] = ""
    close: Annotated[bool, "then close stdin"] = False

    def change(self, change: Change) -> Values:
        return {"task_id": tasks.feed(change, self.task_id, self.text, close=self.close)}


class TaskStop(Tool, frozen=True, kw_only=True):
    """End a task and all its processes."""

    task_id: str

    def run(self, call: Call) -> Values:
        return _await(call, call.once(self.change)["task_id"], tasks.STOPPING_SECONDS)

    def change(self, change: Change) -> Values:
        name = tasks.find(change.agent, self.task_id)
        tasks.stop(change, name, report=False)
        return {"task_id": name}


def _await(call: Call, name: str, seconds: float) -> Values:
    keeper = Keeper(call.store.agent, name)
    children.tend(call.store)
    if not keeper.is_claimed():
        with call.changing() as change:
            tasks.launch_unclaimed(change)
    keeper.wait(seconds, call.sleep)
    with call.changing() as change:
        state = tasks.collect(change, name)
    return _result(keeper, state)


def _result(keeper: Keeper, state: TaskState) -> Values:
    result = {
        "task_id": keeper.folder.name,
        "status": state.status,
        "exit_status": state.exit_status,
        "output": output.excerpt(keeper.folder, tasks.EXCERPT_BYTES),
    }
    return result | {"remark": state.remark} if state.remark else result
