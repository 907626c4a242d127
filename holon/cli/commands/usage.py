from datetime import timedelta
from functools import partial

import click

from holon.cli import context, output
from holon.cli.options import Command
from holon.system import clock
from holon.views.usage import DIMENSIONS, UsageRow, breakdown


@click.command(cls=Command)
@click.option("--by", multiple=True, type=click.Choice(DIMENSIONS), help="May be repeated. Default: day and agent.")
@click.option("--days", type=click.IntRange(1, 36500), default=30, metavar="N", help="UTC days to cover. Default: 30.")
def usage(by: tuple[str, ...], days: int) -> None:
    """Show tokens, cache hits and cost.

    It covers every agent, deleted ones too, unless one is named. A ~ marks a figure that includes estimates.
    """
    dimensions = list(dict.fromkeys(by or ("day", "agent")))
    columns: output.Columns[UsageRow] = {
        **{name: partial(_dimension, name) for name in dimensions},
        "requests": lambda row: row.requests,
        "input": lambda row: _count(row, row.input_tokens),
        "cached": lambda row: f"{row.cached_tokens / max(row.input_tokens, 1):.0%}",
        "output": lambda row: _count(row, row.output_tokens),
        "cost": lambda row: f"{row.cost:.4f}" if row.cost else "",
    }
    since, only = clock.now().date() - timedelta(days=days - 1), context.only_agent()
    rows = breakdown(context.the_home(), dimensions, since, only)
    output.table(rows, columns, f"No model requests in the last {days} days.")


def _dimension(name: str, row: UsageRow) -> str:
    return row.group[name]


def _count(row: UsageRow, tokens: int) -> str:
    return f"~{tokens}" if row.estimated else str(tokens)
