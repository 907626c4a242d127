import codecs
import sys
import time
from typing import Any

import click

from holon.actions import tasks
from holon.cli import context, options, output
from holon.cli.listing import Listing
from holon.core.names import idempotency_key
from holon.core.text import printable
from holon.tasks import output as task_output
from holon.tasks.control import Keeper
from holon.views.tasks import TaskInfo, all_tasks, one_task, with_output
from holon.work.tasks import Command, find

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
@click.option("--tty", is_flag=True, help="Give it a terminal, at which `holon task input` types.")
@options.key_option
def run(command: str, key: str | None, **details: Any) -> None:
    """Start a command, and print its id. The agent is told the result."""
    wanted = Command(command, **details)
    started = tasks.run(context.the_actor(), context.the_store(), wanted, idempotency_key("task", key))
    output.show(started, started.id)


@task.command("list")
@options.all_option
@options.since_option("Only those that have been running since then.")
def list_tasks() -> None:
    """List tasks, oldest first."""
    columns: output.Columns[TaskInfo] = {
        "id": lambda task: task.id,
        "status": lambda task: task.status,
        "exit": lambda task: task.exit_status,
        "started": lambda task: output.when(task.started_at),
        "summary": lambda task: task.summary,
    }
    Listing("tasks", lambda store: all_tasks(store.agent)).print(columns)


@task.command()
@id_argument
def status(name: str) -> None:
    """Show whether a task is running, completed, failed, cancelled or interrupted."""
    agent = context.the_agent()
    report = one_task(agent, find(agent, name))
    described = [
        ("Task", report.id),
        ("Status", report.status),
        ("Exit status", report.exit_status),
        ("Remark", report.remark),
        ("Command", report.cmd),
        ("Directory", report.workdir),
        ("Started", output.when(report.started_at)),
        ("Ended", output.when(report.ended_at)),
    ]
    output.show(report, output.fields(described))


@task.command("output")
@id_argument
@click.option("--follow", "-f", is_flag=True, help="Go on printing until the task ends.")
def print_output(name: str, follow: bool) -> None:
    """Print what a task has written to stdout and stderr."""
    agent = context.the_agent()
    keeper = Keeper(agent, find(agent, name))
    if context.wants_json():
        keeper.wait(float("inf") if follow else 0)
        output.out_json(with_output(agent, one_task(agent, keeper.folder.name)))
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
    name = tasks.feed(context.the_actor(), context.the_store(), name, "" if text is None else text + "\n", close=close)
    output.confirm({"id": name}, f"Sent to {name}.")


@task.command()
@id_argument
def stop(name: str) -> None:
    """End a task and its processes."""
    stopped = tasks.stop(context.the_actor(), context.the_store(), name)
    output.confirm(stopped, f"{stopped.id} is {stopped.status}.")
