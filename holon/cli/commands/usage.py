from datetime import timedelta
from operator import itemgetter

import click

from holon.cli import options, output
from holon.cli.options import Command
from holon.system import clock
from holon.views.usage import DIMENSIONS, breakdown


@click.command(cls=Command)
@click.option("--by", multiple=True, type=click.Choice(DIMENSIONS), help="May be repeated. Default: day and agent.")
@click.option("--days", type=click.IntRange(1, 36500), default=30, metavar="N", help="UTC days to cover. Default: 30.")
def usage(by: tuple[str, ...], days: int) -> None:
    """Show tokens, cache hits and cost.

    It covers every agent, unless one is named. A ~ marks a figure that includes estimates.
    """
    dimensions = list(dict.fromkeys(by or ("day", "agent")))
    columns: output.Columns = {
        **{name: itemgetter(name) for name in (*dimensions, "requests")},
        "input": lambda row: "~" * row["estimated"] + str(row["input_tokens"]),
        "cached": lambda row: f"{row['cached_tokens'] / max(row['input_tokens'], 1):.0%}",
        "output": lambda row: "~" * row["estimated"] + str(row["output_tokens"]),
        "cost": lambda row: f"{row['cost']:.4f}" if row["cost"] else "",
    }
    rows = breakdown(options.the_agents(), dimensions, clock.now().date() - timedelta(days=days - 1))
    output.table(rows, columns, f"No model requests in the last {days} days.")
