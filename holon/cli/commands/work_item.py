"""`list` and `get` only read, so the other commands import for themselves what it takes to change an agent."""

from datetime import timedelta
from typing import Any

import click

from holon.cli import context, options, output
from holon.cli.listing import Listing
from holon.core.briefs import Account
from holon.core.items import Outcome, WorkItem
from holon.core.names import idempotency_key
from holon.core.records import build
from holon.home.layout import tilde
from holon.views.items import ItemInfo, ItemWithBrief, all_items, one_item

id_argument = options.id_argument("work_item")
_STEP_MARKS = {"pending": "[ ]", "in_progress": "[>]", "completed": "[x]"}


@click.group("work-item", cls=options.Group)
def work_item() -> None:
    """Give work, follow it, and end it."""


@work_item.command()
@click.argument("objective", type=options.text)
@click.option("--done-when", metavar="TEXT", help="Completion criteria.")
@options.verify_option
@click.option("--priority", type=int, help="Lowest first. Default: 50.")
@click.option("--plan", type=options.text, metavar="TEXT")
@click.option("--plan-status", metavar="STATUS", help="draft (the agent plans first), ready or needs_input.")
@click.option("--todo", "todo_list", multiple=True, metavar="TEXT", help="A step; may be repeated.")
@click.option(
    "--depends-on",
    multiple=True,
    metavar="ID",
    shell_complete=options.completes("work_item"),
    help="An item that must complete first; may be repeated.",
)
@click.option("--blocked-by", metavar="TEXT", help="Any text holds the item.")
@options.key_option
def create(key: str | None, **values: Any) -> None:
    """Add a WorkItem, and print its id."""
    from holon.actions import items
    from holon.cli import hints, uploads
    from holon.work import workspaces

    item = build(WorkItem, {name: list(value) if isinstance(value, tuple) else value for name, value in values.items()})
    store = context.the_store()
    uploads.warn_of_unread_stdin(remedy="give - as the OBJECTIVE or the --plan to use it")
    name = items.create(context.the_actor(), store, item, idempotency_key("work-item", key))
    hints.tell_if_not_where_the_run_was(store.agent, store.ledger.last_run, workspaces.of_agent(store.view()))
    output.show({"id": name, "path": store.items.path(name)}, name)
    hints.warn_if_nothing_will_happen(store, unless_captured=True)


@work_item.command("list")
@options.all_option
@options.since_option("Only those that have changed or ended since then.")
def list_items() -> None:
    """List WorkItems in every state, in working order."""
    columns: output.Columns[ItemInfo] = {
        "id": lambda item: item.id,
        "state": lambda item: item.file.state,
        "readiness": lambda item: item.readiness if item.file.is_open else "",
        "priority": lambda item: item.file.priority,
        "objective": lambda item: item.file.objective,
    }
    listing = Listing("WorkItems", lambda store: all_items(store.view()))
    listing.print(columns)
    for store, _ in listing.found:
        for problem in store.items.problems:
            output.note(str(problem))


@work_item.command()
@id_argument
def get(name: str) -> None:
    """Show a WorkItem, and its brief if it has one."""
    view = context.the_store().view()
    item = one_item(view, view.items.find(name))
    output.show(item, f"{_describe(item)}\n\n{item.brief.rstrip()}" if item.brief else _describe(item))


def _describe(item: ItemWithBrief) -> str:
    file = item.file
    return output.fields(
        [
            ("WorkItem", f"{item.id} ({tilde(item.path)})"),
            ("Objective", file.objective),
            ("State", f"open, {item.readiness}, plan {file.plan_status}" if file.is_open else file.state),
            ("Undone", item.undone_by and f"its changes to files were taken back by {item.undone_by}"),
            ("Held by", "" if item.reason == file.question else item.reason),
            ("Priority", file.priority),
            ("Done when", file.done_when),
            ("Verify", item.verify and f"{item.verify} (set by the {item.verify_set_by})"),
            ("Plan", file.plan),
            ("Steps", "\n".join(f"{_STEP_MARKS[step.state]} {step.text}" for step in file.todo_list)),
            ("Question", file.question),
            ("Answer", file.answer),
        ]
    )


@work_item.command()
@id_argument
@options.timeout_option
def wait(name: str, timeout: timedelta | None) -> None:
    """Block until a WorkItem ends, and print its brief.

    If no daemon is running, this drives the agent itself.
    """
    from holon.cli.following import see_through
    from holon.core.trail import Trail

    store = context.the_store()
    see_through(store, Trail(store.view().items.find(name)), timeout)


@work_item.command()
@id_argument
@click.option("--summary", type=options.text, default="Marked as done.", metavar="TEXT", help="What was done.")
@click.option("--why", type=options.text, default="", metavar="TEXT")
@click.option("--verification", type=options.text, default="", metavar="TEXT", help="How it was checked.")
@click.option("--outcome", type=click.Choice(["completed", "failed"]), default="completed")
def complete(name: str, outcome: Outcome, **account: Any) -> None:
    """Finish a WorkItem and write its brief.

    Your word needs no check. When an agent types this, the item stays open until its check has passed.
    """
    _finish(name, outcome, Account(**account))


@work_item.command()
@id_argument
@click.option("--reason", type=options.text, default="Cancelled.", metavar="TEXT")
def cancel(name: str, reason: str) -> None:
    """Call off a WorkItem, with its tasks and timers."""
    _finish(name, "cancelled", Account(reason))


def _finish(wanted: str, outcome: Outcome, account: Account) -> None:
    from holon.actions import items

    name, state = items.finish(context.the_actor(), context.the_store(), wanted, outcome, account)
    text = f"{name} is completed if its check passes." if state == "open" else f"{name} is {state}."
    output.confirm({"id": name, "state": state}, text)


@work_item.command()
@id_argument
def reopen(name: str) -> None:
    """Delete a finished WorkItem's brief, and let it run again."""
    from holon.actions import items
    from holon.cli import hints

    store = context.the_store()
    name = items.reopen(context.the_actor(), store, name)
    output.confirm({"id": name, "state": "open"}, f"{name} is open.")
    hints.warn_if_nothing_will_happen(store)


@work_item.command()
@id_argument
def edit(name: str) -> None:
    """Open a copy of a WorkItem in $EDITOR, and save it back if it is valid."""
    from holon.cli import editor

    store = context.the_store()
    editor.edit(store, store.items, name)
