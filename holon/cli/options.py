"""Options and argument types that commands share. `--home`, `--agent` and `--json` may stand anywhere on the line."""

import sys
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any, TypeVar

import click

from holon.cli import context
from holon.core.errors import InvalidError
from holon.core.text import decode, storable
from holon.core.times import parse_duration, parse_since

F = TypeVar("F", bound=Callable[..., Any])

LARGEST_STDIN = 32 * 2**20


def completes(kind: str) -> Callable[[click.Context, click.Parameter, str], list[str]]:
    """A `shell_complete` for names of one kind."""

    def complete(ctx: click.Context, parameter: click.Parameter, incomplete: str) -> list[str]:
        from holon.cli.candidates import candidates

        return candidates(ctx, kind, incomplete)

    return complete


def id_argument(kind: str) -> Callable[[F], F]:
    return click.argument("name", metavar="ID", shell_complete=completes(kind))


def shared_options(function: F) -> F:
    kept: dict[str, Any] = {"expose_value": False, "callback": context.keep}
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


def text(value: str) -> str:
    """An argument's text; `-` stands for stdin."""
    return read_stdin().removesuffix("\n") if value == "-" else storable(value)


def read_stdin() -> str:
    if len(data := sys.stdin.buffer.read(LARGEST_STDIN + 1)) > LARGEST_STDIN:
        raise InvalidError(f"stdin holds over {LARGEST_STDIN >> 20} MiB; put it in a file and name the file")
    return decode(data)


def duration(value: str) -> timedelta:
    try:
        return parse_duration(value)
    except InvalidError as error:
        raise click.BadParameter(str(error)) from None


def timeout_option(function: F) -> F:
    help_text = "Give up after this long, such as 10m, with status 124. The work is not cancelled."
    return click.option("--timeout", type=duration, metavar="DURATION", help=help_text)(function)


def all_option(function: F) -> F:
    """`context.wants_all` reads it."""
    help_text = "Of every agent, with its name in a first column."
    return click.option("--all", is_flag=True, expose_value=False, callback=context.keep, help=help_text)(function)


def needless_all_option(function: F) -> F:
    """For a list of the whole home, so that a script may give --all to any list."""
    return click.option("--all", is_flag=True, expose_value=False, hidden=True)(function)


def since_option(meaning: str) -> Callable[[F], F]:
    """`context.given("since")` reads it."""
    help_text = f'{meaning} Such as 12h, yesterday, 09:00 or "2027-03-04 09:00".'
    kept: dict[str, Any] = {"expose_value": False, "callback": context.keep}
    return click.option("--since", type=_past_time, metavar="TIME|DURATION", help=help_text, **kept)


def _past_time(value: str) -> datetime:
    from holon.system import clock

    try:
        return parse_since(value, clock.now().astimezone(clock.zone()))
    except InvalidError as error:
        raise click.BadParameter(str(error)) from None


def key_option(function: F) -> F:
    help_text = "A repeated call with this key does nothing new."
    return click.option("--key", type=storable, metavar="KEY", help=help_text)(function)


def verify_option(function: F) -> F:
    help_text = "The work is completed only if this passes, such as 'make test'. Holon runs it in the workspace."
    return click.option("--verify", type=filled, metavar="COMMAND", help=help_text)(function)


def filled(value: str) -> str:
    """An unset shell variable must not turn an option off unnoticed."""
    if not value.strip():
        raise click.BadParameter("it is empty; give a value, or leave the option out")
    return storable(value)
