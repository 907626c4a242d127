from datetime import timedelta
from typing import Any, get_args

import click

from holon.actions import callbacks
from holon.cli import context, hints, options, output
from holon.cli.listing import Listing
from holon.core.entries import DeliveryMode, Signature
from holon.core.names import idempotency_key
from holon.views import doctor
from holon.views.base import fields_as_json
from holon.views.callbacks import CallbackInfo, all_callbacks, url_of
from holon.work.callbacks import Wanted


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
@click.option(
    "--events",
    type=options.text,
    multiple=True,
    metavar="LIST",
    help="Deliver only these events, such as push,pull_request.closed. Default: all.",
)
@click.option(
    "--check",
    type=options.text,
    default="",
    metavar="CMD",
    help="Run this with each body on stdin. Status 0 delivers the call with the output, and 1 drops it.",
)
@options.key_option
def create(
    summary: str, mode: DeliveryMode, work_item: str | None, expires: timedelta | None, key: str | None, **details: Any
) -> None:
    """Make a callback, and print its URL. The URL is a secret, and is not shown again."""
    store, wanted = context.the_store(), Wanted(summary, mode, expires_after=expires, **details)
    made = callbacks.create(context.the_actor(), store, wanted, work_item, idempotency_key("callback", key))
    output.show({"id": made.waiting_intent_id, **fields_as_json(made)}, made.callback_url)
    if work_item is None and store.ledger.current:
        output.note(f"It ends with the current WorkItem, {store.ledger.current}.")
    hints.warn(doctor.callback_findings(store.agent.home))


@callback.command("list")
@options.all_option
@options.since_option("Only those that have been made or called since then.")
def list_callbacks() -> None:
    """List active callbacks, and the latest that have ended.

    Events, checks, and how many calls were filtered out or refused follow the table, on stderr.
    """
    columns: output.Columns[CallbackInfo] = {
        "id": lambda callback: callback.id,
        "status": lambda callback: callback.status,
        "mode": lambda callback: callback.delivery_mode,
        "work item": lambda callback: callback.work_item,
        "calls": lambda callback: callback.call_count,
        "summary": lambda callback: callback.summary,
    }
    listing = Listing("callbacks", lambda store: all_callbacks(store.view()))
    listing.print(columns)
    for row in listing.rows:
        if (row.events or row.check or row.refused_count) and not context.wants_json():
            output.note(f"\n{_filters_of(row)}")  # on stderr, since scripts count on the table's columns


def _filters_of(row: CallbackInfo) -> str:
    return output.fields(
        [
            ("Callback", row.id),
            ("Events", ", ".join(row.events)),
            ("Check", row.check),
            ("Set by", row.check_set_by),
            ("Filtered out", f"{row.filtered_count} of {row.call_count}" if row.events or row.check else ""),
            ("Unchecked", row.unchecked_count or None),
            ("Failure", row.check_failure),
            ("Refused", row.refused_count or None),
            ("Last refused", row.last_refusal and f"{output.when(row.last_refused_at)}: {row.last_refusal}"),
        ]
    )


@callback.command()
@options.id_argument("callback")
def cancel(name: str) -> None:
    """Revoke a callback. An item that has no other way to be woken goes on."""
    ended = callbacks.cancel(context.the_actor(), context.the_store(), name)
    output.confirm(ended, f"{ended.id} is {ended.status}.")


@callback.command()
@options.id_argument("callback")
def url(name: str) -> None:
    """Print the URL of a callback that the model made."""
    found = url_of(context.the_actor(), context.the_store().view(), name)
    output.show({"callback_url": found}, found)
