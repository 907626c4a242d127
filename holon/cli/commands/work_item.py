from datetime import timedelta
from typing import Any

import click

from holon.cli import hints, options, output
from holon.core.items import Outcome, WorkItem
from holon.core.records import Values, build
from holon.home.layout import tilde
from holon.views import reports
from holon.work import items
from holon.work.changes import changing, idempotency_key, once

id_argument = options.id_argument("work_item")
_STEP_MARKS = {"pending": "[ ]", "in_progress": "[>]", "completed": "[x]"}


@click.group("work-item", cls=options.Group)
def work_item() -> None:
    """Give work, follow it, and end it."""


@work_item.command()
@click.argument("objective", type=options.text)
@click.option("--done-when", metavar="TEXT", help="Completion criteria.")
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
    item = build(WorkItem, {name: list(value) if isinstance(value, tuple) else value for name, value in values.items()})
    store = options.the_store()
    with changing(store) as change:
        made = once(change, idempotency_key("work-item", key), lambda change: {"id": items.create(change, item)})
    output.show(made | {"path": str(store.items.path(made["id"]))}, made["id"])
    hints.warn_if_nothing_will_happen(store, unless_captured=True)


@work_item.command("list")
def list_items() -> None:
    """List WorkItems in every state, in working order."""
    view = options.the_store().view()
    columns: output.Columns = {
        "id": lambda item: item["id"],
        "state": lambda item: item["state"],
        "readiness": lambda item: item["readiness"] if item["state"] == "open" else "",
        "priority": lambda item: item["priority"],
        "objective": lambda item: item["objective"],
    }
    output.table(reports.work_items(view), columns, f"{view.agent.name} has no WorkItems.")
    for problem in view.items.problems:
        output.note(str(problem))


@work_item.command()
@id_argument
def get(name: str) -> None:
    """Show a WorkItem, and its brief if it has one."""
    view = options.the_store().view()
    item = reports.work_item(view, view.items.find(name))
    output.show(item, _describe(item) + (f"\n\n{item['brief'].rstrip()}" if item["brief"] else ""))


def _describe(item: Values) -> str:
    steps = [f"{_STEP_MARKS[step.get('state', 'pending')]} {step['text']}" for step in item["todo_list"]]
    is_open = item["state"] == "open"
    return output.fields(
        [
            ("WorkItem", f"{item['id']} ({tilde(item['path'])})"),
            ("Objective", item["objective"]),
            ("State", f"open, {item['readiness']}, plan {item['plan_status']}" if is_open else item["state"]),
            ("Held by", "" if item["reason"] == item["question"] else item["reason"]),
            ("Priority", item["priority"]),
            ("Done when", item["done_when"]),
            ("Plan", item["plan"]),
            ("Steps", "\n".join(steps)),
            ("Question", item["question"]),
            ("Answer", item["answer"]),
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

    store = options.the_store()
    see_through(store, timeout, work_item=store.view().items.find(name))


@work_item.command()
@id_argument
@click.option("--summary", type=options.text, default="Marked as done.", metavar="TEXT", help="What was done.")
@click.option("--why", type=options.text, default="", metavar="TEXT")
@click.option("--verification", type=options.text, default="", metavar="TEXT", help="How it was checked.")
@click.option("--outcome", type=click.Choice(["completed", "failed"]), default="completed")
def complete(name: str, outcome: Outcome, **account: Any) -> None:
    """Finish a WorkItem and write its brief."""
    _finish(name, outcome, account)


@work_item.command()
@id_argument
@click.option("--reason", type=options.text, default="Cancelled.", metavar="TEXT")
def cancel(name: str, reason: str) -> None:
    """Call off a WorkItem, with its tasks and timers."""
    _finish(name, "cancelled", {"summary": reason})


def _finish(wanted: str, outcome: Outcome, account: Values) -> None:
    with changing(options.the_store()) as change:
        name = items.finish_from_outside(change, wanted, outcome, **account)
    output.confirm({"id": name, "state": outcome}, f"{name} is {outcome}.")


@work_item.command()
@id_argument
def reopen(name: str) -> None:
    """Delete a finished WorkItem's brief, and let it run again."""
    store = options.the_store()
    with changing(store) as change:
        name = items.reopen(change, name)
    output.confirm({"id": name, "state": "open"}, f"{name} is open.")
    hints.warn_if_nothing_will_happen(store)


@work_item.command()
@id_argument
def edit(name: str) -> None:
    """Open a copy of a WorkItem in $EDITOR, and save it back if it is valid."""
    from holon.cli import editor

    store = options.the_store()
    editor.edit(store, store.items, name)
