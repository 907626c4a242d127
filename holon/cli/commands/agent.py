import sys
from pathlib import Path

import click

from holon.admin import agents, deletion
from holon.cli import options, output
from holon.cli.commands.status import describe_waiting, print_agents, print_json
from holon.core.errors import HolonError
from holon.core.records import Values
from holon.core.text import one_line
from holon.home import config
from holon.home.layout import tilde
from holon.views import reports
from holon.work import children, control, sleepers
from holon.work.changes import changing

name_argument = click.argument("name", required=False, shell_complete=options.completes("agent"))


@click.group(cls=options.Group)
def agent() -> None:
    """Create, inspect, stop and start agents."""


@agent.command()
@click.argument("name")
@click.option(
    "--template", metavar="NAME", shell_complete=options.completes("template"), help="One of `holon template list`."
)
@click.option("--workspace", type=Path, metavar="DIR", help="Where its commands run. Default: a folder of its own.")
@click.option("--workspace-mode", type=click.Choice(["shared", "worktree"]), help="worktree: a checkout for each item.")
def create(name: str, template: str | None, workspace: Path | None, workspace_mode: str | None) -> None:
    """Make an agent's directory from a template, and print its name."""
    made = agents.create(options.the_home(), name, template, workspace, workspace_mode)
    output.show({"id": made.name, "path": str(made.path)}, made.name)


@agent.command("list")
def list_agents() -> None:
    """List agents."""
    if options.wants_json():
        print_json()
    else:
        print_agents(sleepers.headlines(options.the_home()))


@agent.command()
@name_argument
def status(name: str | None) -> None:
    """Show what an agent is doing and waiting for."""
    store = options.the_store(name)
    report = reports.agent_status(store.view())
    try:
        engine = config.read_engine(store.agent)
    except HolonError as error:
        engine = str(error)
    output.show(report | {"engine": engine}, _describe(report, engine))


def _describe(report: Values, engine: str) -> str:
    detail = "" if report["state"] == "waiting_on_you" else report["detail"]
    return output.fields(
        [
            ("Agent", f"{report['id']} ({tilde(report['path'])})"),
            ("State", report["state"] + (f": {detail}" if detail else "")),
            *(("Needs you", describe_waiting(report, waiting)) for waiting in report["waiting_on_you"]),
            ("Parent", report["parent"]),
            ("Engine", "" if engine in detail or engine in report["problems"] else engine),
            *(("WorkItem", _describe_item(item)) for item in report["work_items"]),
            *(("Task", f"{task['id']} ({task['status']}): {task['summary']}") for task in report["tasks"]),
            *(
                ("Timer", f"{timer['id']} ({output.when(timer['next_fire_at'])}): {one_line(timer['summary'])}")
                for timer in report["timers"]
            ),
            *(("Callback", f"{callback['id']}: {one_line(callback['summary'])}") for callback in report["callbacks"]),
            *(("Worktree", f"{tilde(path)} is kept: it holds uncommitted work") for path in report["kept_worktrees"]),
            ("Unread", f"{report['pending_messages']} message(s)" if report["pending_messages"] else ""),
            ("Today", f"{report['tokens_today']:,} tokens" if report["tokens_today"] else ""),
            ("Cost today", f"{report['cost_today']:.2f}" if report["cost_today"] else ""),
            *(("Problem", problem) for problem in report["problems"]),
        ]
    )


def _describe_item(item: Values) -> str:
    steps = item["todo_list"]
    done = sum(step.get("state") == "completed" for step in steps)
    notes = [item["readiness"], *([f"{done}/{len(steps)} steps"] if steps else [])]
    return f"{item['id']} ({', '.join(notes)}): {one_line(item['objective'])}"


@agent.command()
@name_argument
def stop(name: str | None) -> None:
    """Hold an agent where it is. Messages are kept and tasks run on."""
    with changing(store := options.the_store(name)) as change:
        control.stop(change)
    children.tend(store)
    name = change.agent.name
    output.confirm({"id": name, "stopped": True}, f"{name} is stopped; `holon agent start {name}` lets it go on.")


@agent.command()
@name_argument
def start(name: str | None) -> None:
    """Let a stopped or parked agent go on."""
    with changing(store := options.the_store(name)) as change:
        control.start(change)
    children.tend(store)
    output.confirm({"id": change.agent.name, "stopped": False}, f"{change.agent.name} may run.")


@agent.command()
@name_argument
def abort(name: str | None) -> None:
    """End the turn in progress.

    The command that it is waiting for ends too, and so does any wait that belongs to no WorkItem.
    """
    with changing(options.the_store(name)) as change:
        aborted = control.abort(change)
    name = change.agent.name
    text = f"Aborted {name}'s turn." if aborted else f"{name} is not in a turn."
    output.confirm({"id": name, "aborted": aborted}, text)


@agent.command()
@click.argument("name", shell_complete=options.completes("agent"))
@click.option("--yes", "-y", is_flag=True, help="Do not ask, even on a terminal.")
def delete(name: str, yes: bool) -> None:
    """Stop an agent's tasks and delete its directory."""
    store = options.the_store(name)
    if not yes and sys.stdin.isatty():
        click.confirm(f"Delete {tilde(store.agent.path)} and everything in it?", abort=True, err=True)
    deletion.delete(store)
    output.confirm({"id": name, "deleted": True}, f"Deleted {name}.")
