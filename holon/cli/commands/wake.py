import sys

import click

from holon.cli import context, options
from holon.cli.options import Command
from holon.drivers import tick as one_pass


@click.command(cls=Command)
@click.option("--linger", is_flag=True, help="Just after a question on a channel, repeat this for up to a minute.")
def tick(linger: bool) -> None:
    """Wake every agent that has something to do, once.

    It also polls each channel, and sends what is waiting. It returns when the turns end; tasks run on.
    It prints nothing when all is well.
    """
    sys.exit(0 if one_pass.tick(context.the_home(), lingers=linger) else 1)


@click.command(cls=Command)
@click.argument("name", metavar="AGENT", required=False, shell_complete=options.completes("agent"))
def wake(name: str | None) -> None:
    """Run one agent until it has nothing to do."""
    from holon.drivers.runners import run_wake_without_a_driver

    sys.exit(run_wake_without_a_driver(context.the_agent(name), "trouble"))
