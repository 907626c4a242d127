import codecs
import sys
import time
from typing import Any

import click

from holon.cli import options, output
from holon.core.records import Values
from holon.core.text import printable
from holon.home.store import Change
from holon.tasks import output as task_output
from holon.tasks.control import Keeper
from holon.views import reports
from holon.work import authority, children, tasks, workspaces
from holon.work.changes import changing, idempotency_key, once

id_argument = options.id_argument("task")


@click.group(cls=options.Group)
def task() -> None:
    """Run and inspect background commands."""


@task.command()
@click.argument("summary", type=options.text)
@click.option("--cmd", "command", required=True, type=options.text, metavar="COMMAND", help="A shell command.")
@click.option("--workdir", default="", metavar="DIR", help="Relative to the agent's workspace, which is the default.")
@click.option("--timeout", type=options.duration, metavar="DURATION", help="End the command after this long.")
@click.option("--accepts-input", is_flag=True, help="Keep its stdin open for `holon task input`.")
@options.key_option
def run(command: str, key: str | None, **details: Any) -> None:
    """Start a command, and print its id. The agent is told the result."""

    def start(change: Change) -> Values:
        return {"id": tasks.run(change, command, by_operator=not authority.calling_agent(), **details)}

    workspaces.prepare(store := options.the_store())
    with changing(store) as change:
        made = once(change, idempotency_key("task", key), start)
    output.show(reports.task(change.agent, made["id"]), made["id"])


@task.command("list")
def list_tasks() -> None:
    """List tasks, oldest first."""
    agent = options.the_agent()
    columns: output.Columns = {
        "id": lambda task: task["id"],
        "status": lambda task: task["status"],
        "exit": lambda task: task["exit_status"],
        "started": lambda task: output.when(task["started_at"]),
        "summary": lambda task: task["summary"],
    }
    output.table(reports.all_tasks(agent), columns, f"{agent.name} has no tasks.")


@task.command()
@id_argument
def status(name: str) -> None:
    """Show whether a task is running, completed, failed, cancelled or interrupted."""
    agent = options.the_agent()
    report = reports.task(agent, tasks.find(agent, name))
    described = [
        ("Task", report["id"]),
        ("Status", report["status"]),
        ("Exit status", report["exit_status"]),
        ("Remark", report["remark"]),
        ("Command", report["cmd"]),
        ("Directory", report["workdir"]),
        ("Started", output.when(report["started_at"])),
        ("Ended", output.when(report["ended_at"])),
    ]
    output.show(report, output.fields(described))


@task.command("output")
@id_argument
@click.option("--follow", "-f", is_flag=True, help="Go on printing until the task ends.")
def print_output(name: str, follow: bool) -> None:
    """Print what a task has written to stdout and stderr."""
    agent = options.the_agent()
    keeper = Keeper(agent, tasks.find(agent, name))
    if options.wants_json():
        keeper.wait(float("inf") if follow else 0)
        report = reports.task(agent, keeper.folder.name)
        printed = task_output.read(keeper.folder, 0, report["output_bytes"])
        output.out_json(report | {"output": printed.decode(errors="replace")})
        return
    decoder, start = codecs.getincrementaldecoder("utf-8")("replace"), 0
    while True:
        is_running, end = keeper.state().is_running, task_output.size(keeper.folder)
        data = task_output.read(keeper.folder, start, end)
        click.echo(printable(decoder.decode(data)) if sys.stdout.isatty() else data, nl=False)
        if not (follow and is_running):
            return
        start = max(start, end)
        time.sleep(0.05)


@task.command("input")
@id_argument
@click.argument("text", required=False, type=options.text)
@click.option("--close", is_flag=True, help="Close the task's stdin afterwards.")
def give_input(name: str, text: str | None, close: bool) -> None:
    """Send a line to a task's stdin."""
    if text is None and not close:
        raise click.UsageError("give TEXT, --close, or both")
    with changing(options.the_store()) as change:
        name = tasks.feed(change, name, "" if text is None else text + "\n", close=close)
    output.confirm({"id": name}, f"Sent to {name}.")


@task.command()
@id_argument
def stop(name: str) -> None:
    """End a task and every process in its group."""
    with changing(store := options.the_store()) as change:
        name = tasks.find(change.agent, name)
        tasks.stop(change, name, report=True)
    children.tend(store)
    state = tasks.await_stop(change.agent, name)
    output.confirm(reports.task(change.agent, name), f"{name} is {state.status}.")
