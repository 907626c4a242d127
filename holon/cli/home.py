import sys

import click

from holon.cli import options, output
from holon.cli.options import Command
from holon.home import schemas
from holon.home.layout import tilde
from holon.ops import agents, problems, repository


@click.command(cls=Command)
@click.option("--git", "with_git", is_flag=True, help="Make it a git repository; with --agent, that agent alone.")
def init(with_git: bool) -> None:
    """Create the home, with schemas for editors.

    It can be repeated, and overwrites nothing of yours.
    """
    home = options.the_home()
    place = options.the_agent() if with_git and options.named_agent() else home
    agents.set_up_home(home)
    schemas.write(home)
    if with_git:
        repository.create(place)
    what = "a git repository, which leaves out secrets and run state" if with_git else "ready"
    output.confirm({"path": str(place.path), "git": with_git}, f"{tilde(place.path)} is {what}.")


@click.command(cls=Command)
def check() -> None:
    """Report every problem in the files, as path:line: message.

    It changes nothing, and exits 1 if there is any.
    """
    home = options.the_home()
    found = problems.of_home(home, [options.the_agent()] if options.named_agent() else home.all_agents())
    if options.wants_json():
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
