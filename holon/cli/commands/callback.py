from datetime import timedelta
from typing import Any, get_args

import click

from holon.cli import hints, options, output
from holon.core.entries import DeliveryMode, Signature
from holon.core.records import Values
from holon.home.store import Change
from holon.views import doctor, reports
from holon.work import callbacks, items
from holon.work.changes import changing, idempotency_key, once


@click.group(cls=options.Group)
def callback() -> None:
    """Make URLs that wake an agent."""


@callback.command()
@click.option(
    "--mode",
    type=click.Choice(get_args(DeliveryMode)),
    default="enqueue_message",
    help="Default: enqueue_message, which delivers the body.",
)
@click.option("--summary", type=options.text, default="Callback", metavar="TEXT", help="What the agent is told it is.")
@click.option("--source", type=options.text, default="", metavar="TEXT", help="Who will call it.")
@click.option("--condition", type=options.text, default="", metavar="TEXT", help="What a call means.")
@click.option(
    "--work-item",
    metavar="ID",
    shell_complete=options.completes("work_item"),
    help="The item that it belongs to. Default: the current one; '' for none.",
)
@click.option("--expires", type=options.duration, metavar="DURATION", help="Default: never.")
@click.option("--signature", type=click.Choice(get_args(Signature)), help="Accept only signed requests.")
@click.option("--secret-env", default="", metavar="NAME", help="The variable in secrets.env that holds the secret.")
@options.key_option
def create(
    summary: str, mode: DeliveryMode, work_item: str | None, expires: timedelta | None, key: str | None, **details: Any
) -> None:
    """Make a callback, and print its URL. The URL is a secret, and is not shown again."""

    def make(change: Change) -> Values:
        owner = change.ledger.current if work_item is None else work_item and items.find_open(change, work_item)
        return callbacks.create(change, summary, mode, work_item=owner, expires_after=expires, **details)

    store = options.the_store()
    with changing(store) as change:
        made = once(change, idempotency_key("callback", key), make)
    output.show({"id": made["waiting_intent_id"], **made}, made["callback_url"])
    if work_item is None and store.ledger.current:
        output.note(f"It ends with the current WorkItem, {store.ledger.current}.")
    hints.warn(doctor.callback_findings(store.agent.home))


@callback.command("list")
def list_callbacks() -> None:
    """List active callbacks, and the latest that have ended."""
    view = options.the_store().view()
    columns: output.Columns = {
        "id": lambda callback: callback["id"],
        "status": lambda callback: callback["status"],
        "mode": lambda callback: callback["delivery_mode"],
        "work item": lambda callback: callback["work_item"],
        "calls": lambda callback: callback["call_count"],
        "summary": lambda callback: callback["summary"],
    }
    output.table(reports.all_callbacks(view), columns, f"{view.agent.name} has no callbacks.")


@callback.command()
@options.id_argument("callback")
def cancel(name: str) -> None:
    """Revoke a callback. An item that has no other way to be woken goes on."""
    with changing(options.the_store()) as change:
        name = callbacks.cancel(change, name)
    report = reports.callback(change, name)
    output.confirm(report, f"{name} is {report['status']}.")


@callback.command()
@options.id_argument("callback")
def url(name: str) -> None:
    """Print the URL of a callback that the model made."""
    found = callbacks.url_of(options.the_store().view(), name)
    output.show({"callback_url": found}, found)
