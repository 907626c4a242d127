import sys

import click

from holon.cli import context, options, output
from holon.views import models
from holon.views.models import ModelInfo


@click.group(cls=options.Group)
def model() -> None:
    """Show what is known about models."""


@model.command("list")
@click.argument("text", default="")
@options.needless_all_option
def list_models(text: str) -> None:
    """List models with their limits and prices: all, or those whose name holds TEXT.

    The ones that your agents use come first. Prices are for a million tokens, and those of the table are in US dollars.
    """
    columns: output.Columns[ModelInfo] = {
        "model": lambda row: row.id,
        "used": lambda row: "yes" if row.in_use else "",
        "window": lambda row: row.window,
        "reply": lambda row: row.max_output_tokens,
        "images": lambda row: {True: "yes", False: "no", None: ""}[row.vision],
        "reasoning": lambda row: row.reasoning,
        "in/cached/out": _prices,
        "price from": lambda row: row.price_from,
    }
    rows = [row for row in models.listing(context.the_home()) if text.lower() in row.id.lower()]
    output.table(rows, columns, f"No model's name holds {text!r}.")
    if rows and sys.stdout.isatty() and not context.wants_json():
        output.note(models.credit())


def _prices(row: ModelInfo) -> str:
    amounts = [row.price[key] for key in ("input", "cached", "output")] if row.price else []
    return "/".join("-" if amount is None else f"{amount:g}" for amount in amounts)
