import os
from importlib.util import find_spec

import click

from holon.cli import context
from holon.cli.options import Command
from holon.core.actors import CALLER
from holon.core.errors import HolonError


@click.command(cls=Command)
def mcp() -> None:
    """Serve an agent's tools to an MCP client, on stdin and stdout.

    The client speaks as the agent, not as the operator. This needs the extra holon-home[mcp].
    """
    agent = context.the_agent()
    if not (find_spec("mcp") and find_spec("mcp_types")):  # the second comes with version 2
        remedy = "install Holon again with its extra, as in `pipx install --force '.[mcp]'` in a clone"
        raise HolonError(f"`holon mcp` needs the mcp package, version 2; {remedy}")
    from holon.api.mcp import serve

    os.environ.setdefault(CALLER, agent.name)
    serve(context.the_actor(), agent)
