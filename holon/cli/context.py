"""What a command runs on: the home, the agent and the actor, from the shared options and the environment."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from holon.core.actors import Actor, actor_in
from holon.core.errors import InvalidError
from holon.core.text import printable

if TYPE_CHECKING:
    from holon.home.layout import Agent, Home
    from holon.home.store import Store


def keep(ctx: click.Context, parameter: click.Parameter, value: object) -> None:
    if value is not None and value is not False:
        ctx.meta[f"holon.{parameter.name}"] = value


def given(name: str) -> Any:
    return click.get_current_context().meta.get(f"holon.{name}")


def wants_json() -> bool:
    return bool(given("json"))


def wants_all() -> bool:
    """It overrides $HOLON_AGENT."""
    if given("all") and given("agent") is not None:
        raise InvalidError("--all is for every agent, and --agent for one; keep one of them")
    return bool(given("all"))


def the_home() -> "Home":
    from holon.home import ephemeral, formats
    from holon.home.layout import Home

    if given("home") == "":
        raise InvalidError("--home is empty; give a directory")
    home = Home(Path(given("home") or os.environ.get("HOLON_HOME") or "~/.holon"))
    formats.check(home)
    # An agent's command may be one of the very tasks that would be stopped.
    if not the_actor().is_agent and ephemeral.folders(home):
        from holon.admin import ephemeral_agents

        ephemeral_agents.clear_abandoned(home, lambda text: click.echo(f"holon: {printable(text)}", err=True))
    return home


def named_agent() -> str | None:
    """The agent that the user chose, if they did."""
    name: str | None = given("agent")
    return name if name is not None else os.environ.get("HOLON_AGENT") or None


def the_agent(name: str | None = None) -> "Agent":
    from holon.home.layout import DEFAULT_AGENT

    chosen = name if name is not None else named_agent()
    return the_home().agent(DEFAULT_AGENT if chosen is None else chosen)


def only_agent() -> "Agent | None":
    """For a command that covers the whole home, unless the user chose an agent."""
    return the_agent() if named_agent() else None


def the_agents() -> "list[Agent]":
    """The one that the user chose, or else all."""
    return [the_agent()] if named_agent() else the_home().all_agents()


def the_owner() -> "Home | Agent":
    """Of skills or settings: the home, unless --agent is on the line. $HOLON_AGENT does not count."""
    return the_home() if given("agent") is None else the_agent()


def the_store(name: str | None = None) -> "Store":
    from holon.home.store import Store

    return Store(the_agent(name))


def the_actor(*, follows: bool = False) -> Actor:
    return actor_in(os.environ)._replace(follows=follows)
