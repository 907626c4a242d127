import sys

import click

from holon.cli import context, output
from holon.cli.options import Command
from holon.home import schemas
from holon.views import problems


@click.command(cls=Command)
def check() -> None:
    """Report every problem in the files, as path:line: message.

    It changes nothing, and exits 1 if there is any.
    """
    found = problems.of_home(context.the_home(), context.the_agents())
    if context.wants_json():
        rows = [{"path": str(problem.path), "line": problem.line, "message": problem.message} for problem in found]
        output.out_json([{"id": number, **row} for number, row in enumerate(rows, 1)])
    else:
        for problem in found:
            output.out(str(problem))
    sys.exit(1 if found else 0)


@click.command(cls=Command)
@click.argument("kind", type=click.Choice(list(schemas.KINDS)), metavar="KIND")
def schema(kind: str) -> None:
    """Print the JSON Schema of a kind of file.

    KIND is work-item, timer, agent or config.
    """
    output.out_json(schemas.schema(kind))
