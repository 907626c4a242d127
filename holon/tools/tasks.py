from datetime import timedelta
from typing import Annotated

from holon.core.entries import OutputShown, Yielded
from holon.core.errors import InvalidError
from holon.core.excerpts import Room
from holon.core.items import Wait
from holon.core.records import Values
from holon.core.times import milliseconds
from holon.home import config
from holon.home.store import Change
from holon.tasks import listening, output
from holon.tasks.control import Keeper, TaskState
from holon.tools.base import Call, Tool
from holon.views.base import fields_as_json
from holon.views.tasks import all_tasks
from holon.work import children, tasks, waits

LONGEST_YIELD_MS = 300_000
COLLECTION_MARGIN = timedelta(seconds=2)
LISTED_TASKS = 30
AT_A_PROMPT = "it is waiting for input; answer with TaskInput and yield_time_ms"
NO_PROMPT_SEEN = (
    "no prompt was detected; if the output asks something, answer with TaskInput, "
    "or else follow it with TaskOutput and yield_time_ms, since no prompt wakes you"
)
HELD = "the operator has been asked to approve this command; you wait, and a message brings its result or the refusal"


class ExecCommand(Tool, frozen=True, kw_only=True):
    """Run a shell command. If it outlasts the yield time it goes on in the background, and its result comes as a
    message: call WaitFor(task_result). Do not use `&`: what a command leaves behind is ended."""

    changes_files = True

    cmd: str
    workdir: Annotated[str, "default: the workspace"] = ""
    yield_time_ms: Annotated[int, "default 10000; 0 for a command known to be long"] = 10_000
    timeout_ms: Annotated[int | None, "default: no limit"] = None
    accepts_input: Annotated[bool, "for TaskInput"] = False
    tty: Annotated[bool, "in a terminal, for a REPL, prompt or full-screen program; accepts input"] = False

    def run(self, call: Call) -> Values:
        seconds = _patience(self.yield_time_ms).total_seconds()
        name = call.once(self.change)["task_id"]
        if (task := call.store.ledger.tasks.get(name)) and task.is_held:
            held = {"status": "awaiting_approval", "exit_status": None, "output": ""}
            return {"task_id": name, "approval_id": name, **held, "remark": HELD}
        return _await(call, name, seconds, until_prompt=self.tty)

    def change(self, change: Change) -> Values:
        timeout = milliseconds(self.timeout_ms, "timeout_ms")
        command = tasks.Command(
            self.cmd, workdir=self.workdir, timeout=timeout, accepts_input=self.accepts_input, tty=self.tty
        )
        name = tasks.run(change, command, inline_for=_patience(self.yield_time_ms) + COLLECTION_MARGIN)
        if change.ledger.tasks[name].is_held:
            waits.begin(change, Wait(wake="task_result", resource=name, reason="the operator's approval"), None)
            change.record(Yielded(at_once=True))
        return {"task_id": name}


class ListTasks(Tool, frozen=True, kw_only=True):
    """List running and recent tasks."""

    is_listed = False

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
    yield_time_ms: Annotated[int | None, "wait this long for new output; return only that"] = None

    def run(self, call: Call) -> Values:
        keeper = Keeper(call.store.agent, tasks.find(call.store.agent, self.task_id))
        if self.yield_time_ms is not None:
            seconds = _patience(self.yield_time_ms).total_seconds()
            since = _start_of_news(call, keeper) if self.offset is None else self.offset
            listening.wait_for_output(keeper, since, seconds, call.sleep)
            if self.offset is None:
                return _news(call, keeper)
        state = keeper.state()
        if self.offset is None:
            return _result(keeper, state, _excerpt(call, keeper, 0, _end(keeper, state)))
        room = Room(tasks.EXCERPT_BYTES, call.text_room)
        text, next_offset = output.page(
            keeper.folder, max(self.offset, 0), _end(keeper, state), room, _provider_keys(call)
        )
        return _result(keeper, state, text) | {"next_offset": next_offset}


class TaskInput(Tool, frozen=True, kw_only=True):
    """Write to the stdin of a task that accepts input."""

    changes_files = True

    task_id: str
    text: Annotated[str, "sent as it is: end a line with \\n"] = ""
    close: Annotated[bool, "then close stdin"] = False
    yield_time_ms: Annotated[int | None, "wait this long for the reply, and return it"] = None

    def run(self, call: Call) -> Values:
        seconds = _patience(self.yield_time_ms or 0).total_seconds()
        fed = call.once(self.change)
        keeper = Keeper(call.store.agent, fed["task_id"])
        keeper.offer_input()  # again, in case a crash came between the journal and the signal
        if self.yield_time_ms is None:
            return {"task_id": fed["task_id"]}
        listening.wait_for_output(keeper, fed.get("output_bytes", 0), seconds, call.sleep, typed=self.text)
        return _news(call, keeper)

    def change(self, change: Change) -> Values:
        name = tasks.feed(change, self.task_id, self.text, close=self.close)
        return {"task_id": name, "output_bytes": output.size(change.agent.tasks / name)}


class TaskStop(Tool, frozen=True, kw_only=True):
    """End a task and all its processes."""

    task_id: str

    def run(self, call: Call) -> Values:
        return _await(call, call.once(self.change)["task_id"], tasks.STOPPING_SECONDS)

    def change(self, change: Change) -> Values:
        name = tasks.find(change.agent, self.task_id)
        tasks.stop(change, name, report=False)
        return {"task_id": name}


def _patience(yield_time_ms: int) -> timedelta:
    if yield_time_ms < 0:
        raise InvalidError("yield_time_ms is negative; give 0 or more")
    return timedelta(milliseconds=min(yield_time_ms, LONGEST_YIELD_MS))


def _await(call: Call, name: str, seconds: float, *, until_prompt: bool = False) -> Values:
    keeper = Keeper(call.store.agent, name)
    children.tend(call.store)
    if not keeper.is_claimed():
        with call.changing() as change:
            tasks.launch_unclaimed(change)
    if until_prompt:
        listening.wait_for_prompt(keeper, seconds, call.sleep)
    else:
        keeper.wait(seconds, call.sleep)
    with call.changing() as change:
        state = tasks.collect(change, name)
        end = _end(keeper, state)
        if state.is_running:
            _note_shown(change, call, name, 0, end)
    return _with_advice(keeper, state, _result(keeper, state, _excerpt(call, keeper, 0, end)))


def _start_of_news(call: Call, keeper: Keeper) -> int:
    """A call that is made again after a crash starts where it did before, since its result was never seen."""
    last = call.store.view().ledger.shown_output.get(keeper.folder.name)
    if last is None:
        return 0
    return last.start if last.key == call.key else last.end


def _news(call: Call, keeper: Keeper) -> Values:
    name, start = keeper.folder.name, _start_of_news(call, keeper)
    with call.changing() as change:
        state, task = keeper.state(), change.ledger.tasks.get(name)
        end = _end(keeper, state)
        _note_shown(change, call, name, start, end)
        is_callers = task and call.actor.is_agent and task.spec.work_item == change.ledger.current
        if task and is_callers and task.spec.role == "task" and not state.is_running:
            tasks.collect(change, name)  # so that no message says it all again
    return _with_advice(keeper, state, _result(keeper, state, _excerpt(call, keeper, start, end)))


def _note_shown(change: Change, call: Call, name: str, start: int, end: int) -> None:
    last = change.ledger.shown_output.get(name)
    if end > (last.end if last else 0):
        change.record(OutputShown(id=name, start=start, end=end, key=call.key or ""))


def _end(keeper: Keeper, state: TaskState) -> int:
    return output.finished_size(keeper.folder) if state.is_running else output.size(keeper.folder)


def _provider_keys(call: Call) -> list[str]:
    return config.provider_keys(call.store.agent.home)


def _excerpt(call: Call, keeper: Keeper, start: int, end: int) -> str:
    return output.excerpt(keeper.folder, tasks.EXCERPT_BYTES, _provider_keys(call), start=start, end=end)


def _result(keeper: Keeper, state: TaskState, text: str) -> Values:
    result = {"task_id": keeper.folder.name, "status": state.status, "exit_status": state.exit_status, "output": text}
    return result | {"remark": state.remark} if state.remark else result


def _with_advice(keeper: Keeper, state: TaskState, result: Values) -> Values:
    if not (state.is_running and output.has_terminal(keeper.folder)):
        return result
    return result | {"remark": AT_A_PROMPT if listening.is_at_prompt(keeper) else NO_PROMPT_SEEN}
