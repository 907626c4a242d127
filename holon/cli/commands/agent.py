import sys
from pathlib import Path

import click

from holon.actions import control
from holon.admin import agents, deletion
from holon.cli import context, options, output
from holon.cli.status_text import agents_of, describe_notice, dismissed_problems, print_agents
from holon.core.notices import command
from holon.core.text import one_line
from holon.core.times import to_the_second
from holon.home import config
from holon.home.layout import tilde
from holon.views import fleet
from holon.views.base import fields_as_json
from holon.views.holds import engine_trouble
from holon.views.items import ItemInfo
from holon.views.status import AgentStatus, agent_status

_LABELS = {"failure": "Problem", "warning": "Warning", "brief": "Finished"}

name_argument = click.argument("name", required=False, shell_complete=options.completes("agent"))


@click.group(cls=options.Group)
def agent() -> None:
    """Create, inspect, stop, rename, copy and delete agents."""


@agent.command()
@click.argument("name")
@click.option(
    "--template", metavar="NAME", shell_complete=options.completes("template"), help="One of `holon template list`."
)
@click.option("--workspace", type=Path, metavar="DIR", help="Where its commands run. Default: a folder of its own.")
@click.option("--workspace-mode", type=click.Choice(["shared", "worktree"]), help="worktree: a checkout for each item.")
def create(name: str, template: str | None, workspace: Path | None, workspace_mode: str | None) -> None:
    """Make an agent's directory from a template, and print its name."""
    made = agents.create(context.the_actor(), context.the_home(), name, template, workspace, workspace_mode)
    output.show({"id": made.name, "path": str(made.path)}, made.name)


@agent.command("list")
@options.needless_all_option
@options.since_option("Only those that have had a message or a turn since then.")
def list_agents() -> None:
    """List agents."""
    listed = agents_of(home := context.the_home())
    if since := context.given("since"):
        active = fleet.active_since(home, since)
        if listed and not active and not context.wants_json():
            output.note(f"No agent has been active since {to_the_second(since)}.")
            return
        listed = [agent for agent in listed if agent.id in active]
    print_agents(listed)


@agent.command()
@name_argument
def status(name: str | None) -> None:
    """Show what an agent is doing and waiting for."""
    store = context.the_store(name)
    report = agent_status(store.view())
    engine = engine_trouble(store.agent) or config.read_engine(store.agent)
    output.show(fields_as_json(report) | {"engine": engine}, _describe(report, engine))


def _describe(report: AgentStatus, engine: str) -> str:
    detail = "" if report.state == "waiting_on_you" else report.detail
    return output.fields(
        [
            ("Agent", f"{report.id} ({tilde(report.path)})"),
            ("State", report.state + (f": {detail}" if detail else "")),
            *(("Needs you", describe_notice(notice)) for notice in report.notices if notice.is_waiting),
            ("Parent", report.parent),
            ("Engine", "" if engine in detail or engine in report.problems else engine),
            *(("WorkItem", _describe_item(item)) for item in report.work_items),
            *(("Task", f"{task.id} ({task.status}): {task.summary}") for task in report.tasks),
            *(
                ("Timer", f"{timer.id} ({output.when(timer.next_fire_at) or timer.status}): {one_line(timer.summary)}")
                for timer in report.timers
            ),
            *(("Callback", f"{callback.id}: {one_line(callback.summary)}") for callback in report.callbacks),
            *(("Worktree", f"{tilde(path)} is kept: it holds uncommitted work") for path in report.kept_worktrees),
            ("Unread", f"{report.pending_messages} message(s)" if report.pending_messages else ""),
            ("Today", f"{report.tokens_today:,} tokens" if report.tokens_today else ""),
            ("Cost today", f"{report.cost_today:.2f}" if report.cost_today else ""),
            *((_LABELS[notice.kind], describe_notice(notice)) for notice in report.notices if not notice.is_waiting),
            *(("Dismissed", problem) for problem in dismissed_problems(report)),
            *(("Warning", warning) for warning in report.warnings),
        ]
    )


def _describe_item(item: ItemInfo) -> str:
    steps = f", {item.steps_done}/{len(item.file.todo_list)} steps" if item.file.todo_list else ""
    return f"{item.id} ({item.readiness}{steps}): {one_line(item.file.objective)}"


@agent.command()
@name_argument
def stop(name: str | None) -> None:
    """Hold an agent where it is. Messages are kept and tasks run on.

    It writes the tracked file agent.stopped, so that the agent is stopped in a clone too.
    """
    store = context.the_store(name)
    control.stop(context.the_actor(), store)
    name = store.agent.name
    output.confirm({"id": name, "stopped": True}, f"{name} is stopped; `holon agent start {name}` lets it go on.")


@agent.command()
@name_argument
def start(name: str | None) -> None:
    """Let a stopped or parked agent go on."""
    store = context.the_store(name)
    control.start(context.the_actor(), store)
    output.confirm({"id": store.agent.name, "stopped": False}, f"{store.agent.name} may run.")


@agent.command()
@name_argument
def abort(name: str | None) -> None:
    """End the turn in progress.

    The command that it is waiting for ends too, and so does any wait that belongs to no WorkItem.
    """
    store = context.the_store(name)
    aborted = control.abort(context.the_actor(), store)
    name = store.agent.name
    text = f"Aborted {name}'s turn." if aborted else f"{name} is not in a turn."
    output.confirm({"id": name, "aborted": aborted}, text)


@agent.command()
@name_argument
def reset(name: str | None) -> None:
    """Begin the model's history afresh.

    WorkItems, timers, tasks, notes and standing orders stay, and so does the journal. A turn in progress ends.
    """
    store = context.the_store(name)
    aborted = control.reset(context.the_actor(), store)
    name = store.agent.name
    remark = " Its turn has ended; send again whatever it had not answered." if aborted else ""
    output.confirm({"id": name, "reset": True, "aborted": aborted}, f"{name}'s history begins afresh.{remark}")


@agent.command()
@click.argument("name", shell_complete=options.completes("agent"))
@click.argument("new_name")
def rename(name: str, new_name: str) -> None:
    """Give an agent another name.

    Its history, work, callbacks, worktrees and children go with it. It is refused while a turn or a task is running.
    """
    from holon.admin import renaming

    renamed = renaming.rename(context.the_actor(), context.the_store(name), new_name)
    text = f"{name} is now {renamed.name}."
    if (renamed.home.path / ".git").exists():
        text += " Commit that with `git add -A` in the home, or a clone will have it under the old name."
    output.confirm({"id": renamed.name, "was": name, "path": str(renamed.path)}, text)


@agent.command()
@click.argument("name", shell_complete=options.completes("agent"))
@click.argument("new_name")
@click.option("--with-work", is_flag=True, help="Copy its WorkItems and briefs too, and leave the timers active.")
def copy(name: str, new_name: str, with_work: bool) -> None:
    """Make a new agent like another, and print its name.

    It gets the role, settings, notes, skills, hooks and own workspace, and the timers paused. It has no history, tasks
    or callbacks.
    """
    from holon.admin import copying

    made, paused = copying.copy(context.the_actor(), context.the_store(name), new_name, with_work=with_work)
    output.show({"id": made.name, "path": str(made.path), "paused_timers": paused}, made.name)
    for timer in [] if context.wants_json() else paused:
        resuming = command("timer resume", made.name, timer)
        output.note(f"Its timer {timer} is paused; `{resuming}` lets it go on.")


@agent.command()
@click.argument("names", metavar="NAME...", nargs=-1, required=True, shell_complete=options.completes("agent"))
@click.option("--yes", "-y", is_flag=True, help="Do not ask, even on a terminal.")
def delete(names: tuple[str, ...], yes: bool) -> None:
    """Stop each agent's tasks and delete its directory.

    If a name is unknown, none is deleted. With several names, --json prints a list.
    """
    stores = [context.the_store(name) for name in dict.fromkeys(names)]
    if not yes and sys.stdin.isatty():
        places = ", ".join(tilde(store.agent.path) for store in stores)
        click.confirm(f"Delete {places}, with everything inside?", abort=True, err=True)
    if len(names) == 1:
        deletion.delete(context.the_actor(), stores[0])
        output.confirm({"id": names[0], "deleted": True}, f"Deleted {names[0]}.")
        return
    refusals = deletion.delete_several(context.the_actor(), stores)
    rows = [{"id": name, "deleted": not refusal, "error": refusal} for name, refusal in refusals.items()]
    lines = [f"holon: {name}: {refusal}" if refusal else f"Deleted {name}." for name, refusal in refusals.items()]
    output.confirm(rows, "\n".join(lines))
    sys.exit(any(refusals.values()))
