import os
import sys

import click

from holon.cli import context
from holon.cli.options import Command
from holon.core.errors import HolonError


@click.command(cls=Command)
def tui() -> None:
    """Watch and talk to your agents, full screen.

    F1 lists the keys. Ctrl+C leaves, and the agents go on.
    """
    if not (sys.stdin.isatty() and sys.stdout.isatty() and sys.stderr.isatty()) or os.environ.get("TERM") == "dumb":
        raise HolonError("the TUI needs a terminal; without one, use `holon status` or `holon tail`")
    agent = context.the_agent()
    if not agent.path.is_dir():  # the default agent has not been made, though others may have
        agent = next(iter(agent.home.all_agents()), agent)

    from holon.tui.app import HolonApp

    app = HolonApp(context.the_actor(follows=True), agent)
    app.run()
    app.writer.finish()
    sys.exit(app.return_code)
