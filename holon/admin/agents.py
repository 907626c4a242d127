"""Creating an agent."""

import os
from pathlib import Path

from holon.core.actors import Actor
from holon.core.errors import HolonError
from holon.core.names import check_name
from holon.home import config, skeleton, templates
from holon.home.layout import DEFAULT_AGENT, Agent, Home
from holon.work import workspaces


def create(
    actor: Actor,
    home: Home,
    name: str,
    template: str | None = None,
    workspace: Path | None = None,
    workspace_mode: str | None = None,
) -> Agent:
    actor.require_operator("create an agent")
    agent = Agent(home, check_name("an agent", name))
    source = templates.find(home, template or templates.DEFAULT_TEMPLATE)
    given = {"workspace": workspace and str(workspaces.existing(workspace)), "workspace_mode": workspace_mode}
    settings = {key: value for key, value in given.items() if value}
    config.read_agent_config(source)  # to refuse a broken template before anything is made
    skeleton.set_up_home(home, with_default_agent=name != DEFAULT_AGENT)
    with home.lock("setup"):
        require_unused(agent)
        skeleton.build(agent, source, settings)
    return agent


def require_unused(agent: Agent) -> None:
    if os.path.lexists(agent.path):
        remedy = f"choose another name, or `holon agent delete {agent.name}` first"
        raise HolonError(f"agent {agent.name!r} exists already; {remedy}")


def require_made(agent: Agent) -> None:
    """The default agent can be named before it exists."""
    if not agent.path.is_dir():
        raise HolonError(f"agent {agent.name!r} has not been made yet; `holon agent create NAME` makes one")
