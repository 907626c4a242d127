"""Commands that Holon runs again and again to decide whether to wake the agent: for a timer, a wait or a callback."""

from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from holon.core import crashes
from holon.core import entries as e
from holon.core.checks import Setter
from holon.core.errors import InvalidError
from holon.core.ledger.approved import mark_of
from holon.core.names import new_id
from holon.core.roles import RoleName
from holon.core.text import one_line, with_detail
from holon.home import config
from holon.home.store import Change, View
from holon.tasks import environment
from holon.tasks.control import TaskState
from holon.work import tasks, workspaces

TIMEOUT = timedelta(minutes=5)
MOST_TRIES = 3  # of a check that is interrupted, which it may bring on itself
WILL_ASK = "the operator is asked to approve its command, once, before it first runs"
_WITH_STDIN_FROM = ("/bin/sh", "-c", 'exec "$@" <"$0"')  # opens the file outside any sandbox


class Standing(NamedTuple):
    """A check as it has been set. Each run of it is a task."""

    role: RoleName
    owner: str  # what it decides for; this becomes the task's summary
    command: str
    set_by: Setter
    work_item: str = ""  # in whose workspace the agent's command runs
    workspace: str = ""  # or else in this one; the operator's runs in the agent's directory unless this is given


def needs_approval(view: View, command: str) -> bool:
    """For a command that the agent wants to set. Raises if it may not run at all."""
    import subprocess

    # It would otherwise fail at every run, which for a wait means only "not yet".
    shell = tasks.in_a_shell(command)[0]
    parsed = subprocess.run([shell, "-n"], input=command, capture_output=True, text=True, errors="replace", env={})
    if parsed.returncode:
        raise InvalidError(f"the shell cannot read the command ({one_line(parsed.stderr, 200)}); mend it")
    return config.read_agent_config(view.agent.path).permissions.needs_approval(command)


def start(change: Change, check: Standing, stdin: str | None = None, stdin_file: Path | None = None) -> None:
    """Raises if it cannot start."""
    environment.for_task(change.agent, change.settings.agent)  # which may raise, and must before anything is recorded
    spec = _as_the_agent(change, check) if check.set_by == "agent" else _as_the_operator(change, check)
    spec.id, spec.role, spec.summary, spec.stdin = new_id("check"), check.role, check.owner, stdin
    spec.timeout_ms = TIMEOUT // timedelta(milliseconds=1)
    spec.needs_approval &= mark_of(spec) not in change.ledger.approved_checks
    if stdin_file:
        spec.argv = [*_WITH_STDIN_FROM, str(stdin_file), *spec.argv]
    tasks.start(change, spec)


def running(view: View, role: RoleName, owner: str) -> str | None:
    """Its task, which may be awaiting approval."""
    live = (task.spec for task in view.ledger.tasks_in_role(role).values() if not task.is_stopping)
    return next((spec.id for spec in live if spec.summary == owner), None)


def says_no(state: TaskState, printed: str) -> bool:
    """Status 1, unless that is the sandbox's, which exits so when it cannot start."""
    return state.exit_status == 1 and not printed.startswith("bwrap: ")


def crash_in(state: TaskState, printed: str) -> str:
    """In words, with its last output, if what looks like a "no" is none."""
    is_crash = says_no(state, printed) and crashes.has_crashed(printed)
    return f"seems to crash, with status 1 and this output:\n{crashes.last_lines(printed)}" if is_crash else ""


def last_line(printed: str) -> str:
    return one_line((printed.strip().splitlines() or [""])[-1])


def failure_of(state: TaskState, printed: str) -> str:
    """In words, with the last line of its output."""
    return with_detail(f"its check {state}", last_line(printed))


def place_of(view: View, check: Standing) -> Path:
    if check.workspace:
        return workspaces.resolved(view.agent, check.workspace)
    return workspaces.location(view, check.work_item) if check.work_item else workspaces.of_agent(view)


def _as_the_agent(view: View, check: Standing) -> e.TaskStarted:
    """Under the same rules as any other command of the agent's."""
    spec = tasks.spec_for(view, tasks.Command(check.command), check.work_item, workspace=place_of(view, check))
    spec.workspace = ""  # a check only looks, and is not worth a checkpoint at each run
    return spec


def _as_the_operator(view: View, check: Standing) -> e.TaskStarted:
    workspace = place_of(view, check._replace(work_item=""))
    argv = tasks.in_a_shell(check.command)
    workdir = workspaces.existing(workspace) if check.workspace else view.agent.path
    if sandbox := workspaces.sandbox(view, workspace):
        argv = sandbox.command(argv, workdir)
    return e.TaskStarted(
        id="",
        summary="",
        argv=argv,
        workdir=str(workdir),
        output_bytes=view.settings.limit("task_output_bytes"),
        env={"HOLON_WORKSPACE": str(workspace)},
    )
