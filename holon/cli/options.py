"""Options and argument types that commands share. `--home`, `--agent` and `--json` may stand anywhere on the line."""

import os
import sys
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from holon.core.errors import InvalidError
from holon.core.text import decode, storable
from holon.core.times import parse_duration

if TYPE_CHECKING:
    from holon.home.layout import Agent, Home
    from holon.home.store import Store

F = TypeVar("F", bound=Callable[..., Any])


def _keep(ctx: click.Context, parameter: click.Parameter, value: object) -> None:
    if value is not None and value is not False:
        ctx.meta[f"holon.{parameter.name}"] = value


def given(name: str) -> Any:
    return click.get_current_context().meta.get(f"holon.{name}")


def completes(kind: str) -> Callable[[click.Context, click.Parameter, str], list[str]]:
    """A `shell_complete` for names of one kind."""

    def complete(ctx: click.Context, parameter: click.Parameter, incomplete: str) -> list[str]:
        from holon.cli.commands.completion import candidates

        return candidates(ctx, kind, incomplete)

    return complete


def id_argument(kind: str) -> Callable[[F], F]:
    return click.argument("name", metavar="ID", shell_complete=completes(kind))


def shared_options(function: F) -> F:
    kept: dict[str, Any] = {"expose_value": False, "callback": _keep}
    for option in (
        click.option("--home", metavar="DIR", help="Default: $HOLON_HOME, then ~/.holon.", **kept),
        click.option("--json", is_flag=True, help="Print JSON.", **kept),
        click.option(
            "--agent",
            metavar="NAME",
            help="Default: $HOLON_AGENT, then main.",
            shell_complete=completes("agent"),
            **kept,
        ),
    ):
        function = option(function)
    return function


class Command(click.Command):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        shared_options(self)


class Group(click.Group, Command):
    command_class = Command


def wants_json() -> bool:
    return bool(given("json"))


def the_home() -> "Home":
    from holon.home import config
    from holon.home.layout import Home

    if given("home") == "":
        raise InvalidError("--home is empty; give a directory")
    home = Home(Path(given("home") or os.environ.get("HOLON_HOME") or "~/.holon"))
    config.check_format(home)
    return home


def named_agent() -> str | None:
    """The agent that the user chose, if they did."""
    name: str | None = given("agent")
    return name if name is not None else os.environ.get("HOLON_AGENT") or None


def the_agent(name: str | None = None) -> "Agent":
    from holon.home.layout import DEFAULT_AGENT

    chosen = name if name is not None else named_agent()
    return the_home().agent(DEFAULT_AGENT if chosen is None else chosen)


def the_agents() -> "list[Agent]":
    """The one that the user chose, or else all."""
    return [the_agent()] if named_agent() else the_home().all_agents()


def the_store(name: str | None = None) -> "Store":
    from holon.home.store import Store

    return Store(the_agent(name))


def text(value: str) -> str:
    """An argument's text; `-` stands for stdin."""
    return decode(sys.stdin.buffer.read()).removesuffix("\n") if value == "-" else storable(value)


def duration(value: str) -> timedelta:
    try:
        return parse_duration(value)
    except InvalidError as error:
        raise click.BadParameter(str(error)) from None


def timeout_option(function: F) -> F:
    help_text = "Give up after this long, such as 10m, with status 124. The work is not cancelled."
    return click.option("--timeout", type=duration, metavar="DURATION", help=help_text)(function)


def key_option(function: F) -> F:
    help_text = "A repeated call with this key does nothing new."
    return click.option("--key", type=storable, metavar="KEY", help=help_text)(function)
