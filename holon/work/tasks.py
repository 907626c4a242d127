"""Background tasks: journal the intent, let a keeper run it, journal the result."""

import json
import os
import sys
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import NamedTuple

from holon.core import entries as e
from holon.core import terminal
from holon.core.errors import HolonError, InvalidError
from holon.core.ledger.tasks import Task
from holon.core.names import new_id, resolve_id
from holon.core.roles import ROLES, RoleName
from holon.core.text import one_line
from holon.home import config
from holon.home.layout import Agent, scan, tilde
from holon.home.store import Change, View
from holon.system import durable
from holon.tasks import environment, output
from holon.tasks.control import KEEPER, Keeper, TaskState
from holon.work import messages, workspaces

EXCERPT_BYTES = 12_000
LONGEST_ARGUMENT = 100_000  # bytes; Linux allows 128 KiB
READ_SCRIPT = 'eval "$(cat <&9)" 9<&-'  # stands in for a longer command, which the keeper gives on that descriptor
STOPPING_SECONDS = 10  # longer than a keeper can take to end its process group


class Command(NamedTuple):
    text: str
    summary: str = ""
    workdir: str = ""  # relative to the workspace
    timeout: timedelta | None = None
    accepts_input: bool = False
    tty: bool = False


def run(change: Change, command: Command, *, inline_for: timedelta | None = None, by_operator: bool = False) -> str:
    """Start a shell command. With `inline_for`, the caller means to `collect` it, and no message is sent meanwhile."""
    spec = spec_for(change, command, change.ledger.current, by_operator=by_operator)
    if inline_for is not None and not spec.needs_approval:
        spec.inline_until = change.now + inline_for
    start(change, spec)
    return spec.id


def spec_for(
    view: View, command: Command, work_item: str, *, by_operator: bool = False, workspace: Path | None = None
) -> e.TaskStarted:
    """Under the agent's permissions, in its sandbox or behind its prefix. Raises if the command may not run."""
    argv, settings = in_a_shell(command.text), config.read_agent_config(view.agent.path)
    if is_long := len(command.text.encode(errors="replace")) > LONGEST_ARGUMENT:
        argv[-1] = READ_SCRIPT
    needs_approval = not by_operator and settings.permissions.needs_approval(command.text)
    workspace = workspace or workspaces.location(view, work_item)
    directory = workspaces.directory(view, "" if settings.exec_prefix else command.workdir, workspace)
    if sandbox := workspaces.sandbox(view, workspace):
        argv = sandbox.command(argv, directory, tty=command.tty, programs=[environment.no_editor(view.agent.home)])
    elif settings.exec_prefix:
        if command.tty:
            remedy = "run it with accepts_input, and if it needs a terminal as `script -qec 'COMMAND' /dev/null`"
            raise InvalidError(f"not run: tty does not work behind exec_prefix; {remedy}")
        there = os.path.join(settings.exec_workdir or directory, command.workdir)
        route = json.dumps([settings.exec_prefix, there, [*environment.UNATTENDED, *settings.env, *settings.pass_env]])
        argv = [sys.executable, "-I", "-S", str(KEEPER.with_name("relay.py")), route, argv[-1]]
    return e.TaskStarted(
        id=new_id(command.summary or command.text),
        summary=command.summary or one_line(command.text),
        argv=argv,
        workdir=str(directory),
        output_bytes=view.settings.limit("task_output_bytes"),
        work_item=work_item,
        workspace="" if by_operator else workspaces.real(view, work_item),
        timeout_ms=command.timeout // timedelta(milliseconds=1) if command.timeout else None,
        accepts_input=command.accepts_input or command.tty,
        tty=e.Tty((terminal.ROWS, terminal.COLUMNS), is_taken_inside=bool(sandbox)) if command.tty else None,
        script=command.text if is_long else "",
        needs_approval=needs_approval,
    )


def in_a_shell(command: str) -> list[str]:
    from shutil import which

    if not command.strip() or "\0" in command:
        raise InvalidError("the command is empty or holds a NUL; give a shell command")
    return [which("bash") or "/bin/sh", "-c", command]


def start(change: Change, spec: e.TaskStarted) -> None:
    change.record(spec)
    if not spec.needs_approval:
        launch(change, spec)


def launch(change: Change, spec: e.TaskStarted) -> None:
    if ROLES[spec.role].speaks_as_operator:
        variables = environment.for_hook(change.agent, change.settings.agent)
    elif spec.tty:
        variables = environment.for_terminal(change.agent, config.read_agent_config(change.agent.path))
    else:
        variables = environment.for_task(change.agent, config.read_agent_config(change.agent.path), **spec.env)
    change.afterwards.append(partial(Keeper(change.agent, spec.id).launch, variables, change.provider_keys))


def launch_unclaimed(change: Change) -> None:
    """Carry on with what a crash cut short between the intent and the keeper."""
    for name, task in change.ledger.tasks.items():
        keeper = Keeper(change.agent, name)
        needs_no_keeper = task.awaits_approval or not task.role.has_keeper
        is_of_this_change = task.spec.seq > change.ledger.seq - len(change.entries)
        if needs_no_keeper or is_of_this_change:
            continue
        if not keeper.is_claimed() and keeper.folder.is_dir():
            with suppress(HolonError):  # broken settings hold it back, and mending them is a cause for a wake
                launch(change, task.spec)
        elif task.is_stopping:
            keeper.stop()


def find(agent: Agent, wanted: str) -> str:
    return resolve_id("task", wanted, ids(agent), f"`holon task list --agent {agent.name}` shows this agent's")


def ids(agent: Agent) -> list[str]:
    return [entry.name for entry in scan(agent.tasks) if (agent.tasks / entry.name / "spec.json").exists()]


def stop(change: Change, name: str, *, report: bool) -> None:
    keeper = Keeper(change.agent, name)
    if name in change.ledger.tasks:
        change.record(e.TaskStopping(id=name, report=report))
        change.afterwards.append(keeper.stop)
        if (task := change.ledger.tasks[name]).is_held:  # a keeper that finds the stop file only reports
            launch(change, task.spec)


def await_stop(agent: Agent, name: str) -> TaskState:
    """After the change that stopped it. What has outlived its keeper is killed."""
    keeper = Keeper(agent, name)
    keeper.end_orphans(state := keeper.wait(STOPPING_SECONDS))
    return state


def feed(change: Change, wanted: str, text: str, *, close: bool) -> str:
    name = find(change.agent, wanted)
    keeper = Keeper(change.agent, name)
    if not (state := keeper.state()).is_running:
        raise HolonError(f"task {name} is {state.status}, and reads no more input; start it again")
    if not keeper.spec().accepts_input:
        raise HolonError(f"task {name} has no stdin; start it with accepts_input or tty (--accepts-input, --tty)")
    if any(entry.name.endswith(".last") for entry in scan(keeper.folder / "input")):
        raise HolonError(f"the stdin of task {name} has been closed; start it again")
    change.record(e.TaskFed(id=name, text=text, close=close))
    change.afterwards.append(keeper.offer_input)
    return name


def collect(change: Change, name: str) -> TaskState:
    """Take a task's result in hand if it has ended. If it has not, the result will come as a message."""
    keeper, task = Keeper(change.agent, name), change.ledger.tasks.get(name)
    state = TaskState("running") if task and task.spec in change.entries else keeper.state()  # no folder as yet
    if task:
        if not state.is_running:
            keeper.end_orphans(state)
            ended = e.TaskEnded(id=name, status=state.status, exit_status=state.exit_status, spent=state.spent)
            change.record(ended)
            change.afterwards.append(partial(workspaces.hand_back_git, change.agent))
            if state.is_damaged:
                ending = tilde(keeper.folder / "exit.json")
                change.record(e.Damaged(text=f"{ending} was damaged, so how {name} ended is not known"))
        elif task.inline_until:
            change.record(e.TaskBackgrounded(id=name))
    return state


def collect_ended(
    change: Change, role: RoleName, but_for: Collection[str] = ()
) -> Iterator[tuple[e.TaskStarted, TaskState]]:
    """The hooks or the checks that have ended by themselves. Their folders go after this change."""
    for name, task in change.ledger.tasks_in_role(role).items():
        is_wanted = not (task.is_stopping or task.spec.summary in but_for)
        if is_wanted and not (state := collect(change, name)).is_running:
            change.afterwards.append(Keeper(change.agent, name).discard)
            yield task.spec, state


def is_spoken_for(view: View, task: Task) -> bool:
    """Whether its starter may collect it, now or after a crash, so that no message is to tell of it yet."""
    turn = view.ledger.turn
    if turn and turn.engine == task.spec.id:
        return True
    if turn and turn.step.calls and (task.inline_until or task.is_reported):  # any of those calls may show its result
        return True
    return task.inline_until is not None and task.inline_until > view.now


def printed_by(view: View, name: str) -> str:
    """A task's output, for a message."""
    return output.excerpt(view.agent.tasks / name, EXCERPT_BYTES, view.provider_keys)


def all_printed_by(view: View, name: str) -> str:
    folder = view.agent.tasks / name
    return output.rendered(folder, 0, output.size(folder), view.provider_keys)


def printed_by_check(change: Change, name: str) -> str:
    """For a message about a check, whose folder is about to go. Long output is therefore kept as an attachment."""
    folder, kept = change.agent.tasks / name, change.agent.attachments / f"{name}.txt"
    whole = all_printed_by(change, name)
    if len(whole.encode()) <= EXCERPT_BYTES:
        return whole
    durable.write(kept, whole.encode())
    return output.excerpt(folder, EXCERPT_BYTES, change.provider_keys, rest=f"The whole output is in {kept}")


def report_ended(change: Change) -> None:
    for name, task in list(change.ledger.tasks.items()):
        if not is_spoken_for(change, task) and (task.is_stopping or not task.role.has_own_ending):
            report_if_ended(change, name)


def report_if_ended(change: Change, name: str) -> None:
    task = change.ledger.tasks.get(name)
    if task and not (state := collect(change, name)).is_running and task.is_reported:
        printed = printed_by(change, name)
        shown = f"Output:\n{printed}" if printed else "No output."
        text = f"Task {name} ({task.spec.summary}): {state}.\n{shown}"
        messages.post(change, "task", text, source=name, work_item=task.spec.work_item)
