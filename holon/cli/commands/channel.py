import sys
from typing import get_args

import click

from holon.admin import channels, settings
from holon.channels import kinds, trying
from holon.channels.base import Ask
from holon.cli import context, output
from holon.cli.options import Group
from holon.core.channel_settings import EVENTS, ChannelKind
from holon.core.errors import HolonError, InvalidError
from holon.core.records import Values
from holon.drivers import choice
from holon.home.layout import tilde
from holon.views.channels import ChannelInfo, all_channels, one_channel


@click.group(cls=Group)
def channel() -> None:
    """Reach the operator by ntfy, email, Telegram or Slack."""


@channel.command()
@click.argument("kind", type=click.Choice(get_args(ChannelKind)))
@click.option("--name", metavar="NAME", help="Default: the kind.")
@click.option("--url", metavar="URL", help="Default: the service's own. For email, the SMTP server.")
@click.option("--allow", metavar="SENDER", multiple=True, help="Who speaks as you there. It can be repeated.")
@click.option("--to", metavar="RECIPIENT", help="Where notices go. Default: the first that is allowed.")
@click.option("--token-env", metavar="NAME", help="The variable in secrets.env that holds the token or password.")
@click.option("--token-stdin", is_flag=True, help="Read the token or password from stdin, and keep it in secrets.env.")
@click.option("--agents", metavar="PATTERN", multiple=True, help="Whose notices it carries. Default: every agent's.")
@click.option("--events", type=click.Choice(EVENTS), multiple=True, help="What it carries. Default: all of these.")
@click.option("--address", metavar="ADDRESS", help="For email: Holon's own address.")
@click.option("--user", metavar="NAME", help="For email: the login, if that is not the address.")
@click.option("--imap-url", metavar="URL", help="For email: the IMAP server.")
@click.option("--authenticated-by", metavar="HOST", help="For email: the server that vouches for senders.")
@click.option("--ca-file", metavar="FILE", help="For a server with a certificate of a private CA.")
def add(kind: ChannelKind, name: str | None, token_stdin: bool, **given: str | tuple[str, ...] | None) -> None:
    """Set up a channel, and send a test.

    On a terminal it asks for what is missing. Nothing is saved unless the test goes out. With --agent, plain messages
    go to that agent.
    """
    actor, home, name = context.the_actor(), context.the_home(), name or kind
    actor.require_operator("add a channel")
    channels.require_free(home, name)
    values: Values = {key: list(value) if isinstance(value, tuple) else value for key, value in given.items() if value}
    values = {"kind": kind, **values, "agent": context.given("agent")}
    token = sys.stdin.read().strip() if token_stdin else ""
    if sys.stdin.isatty() and not token_stdin:
        token = _ask_for_the_rest(kind, values)
    else:
        _require_the_rest(kind, values, token)
    planned = channels.planned(name, values, has_token=bool(token))
    settings.secret_line("TOKEN", token)
    try:
        works = trying.send_test(actor, home, name, planned, token or None)
    except HolonError as error:
        raise HolonError(f"{error}. Nothing has been saved") from None
    channels.add(actor, home, name, planned, token)
    output.confirm(one_channel(home, name), f"{works}.\nA test is on its way, and {name} is in {tilde(home.config)}.")
    if not planned.allow:
        output.note(f"Nobody can answer there until you add yourself to channels.{name}.allow.")
    if not choice.current(home):
        output.note("Nothing sends or fetches its messages yet; type `holon daemon start`.")


def _missing(kind: ChannelKind, values: Values) -> list[Ask]:
    return [
        ask for ask in kinds.class_of(kind).SET_UP if ("token_env" if ask.key == "token" else ask.key) not in values
    ]


def _ask_for_the_rest(kind: ChannelKind, values: Values) -> str:
    """Gives the token, and puts all else in `values`."""
    if missing := _missing(kind, values):
        output.note(f"{kinds.class_of(kind).INTRODUCTION}\n")
    for key, prompt, default in missing:
        prompt += " (not shown)" if key == "token" else ""
        typed = click.prompt(prompt, default=default, show_default=bool(default), hide_input=key == "token", err=True)
        if typed := typed.strip():
            values[key] = typed.replace(",", " ").split() if key == "allow" else typed
    return str(values.pop("token", ""))


def _require_the_rest(kind: ChannelKind, values: Values, token: str) -> None:
    for key, prompt, default in _missing(kind, values):
        is_given = (key == "token" and token) or (key == "allow" and "to" in values)
        if default is None and not is_given:
            option = "--token-stdin or --token-env" if key == "token" else f"--{key.replace('_', '-')}"
            raise InvalidError(f"{kind} needs {option} ({prompt}); on a terminal, this command asks for it")


@channel.command("list")
def list_channels() -> None:
    """List channels, with how many letters each is owed."""
    columns: output.Columns[ChannelInfo] = {
        "id": lambda channel: channel.id,
        "kind": lambda channel: channel.settings.kind,
        "to": lambda channel: channel.settings.recipient,
        "owed": lambda channel: channel.owed,
        "failure": lambda channel: channel.failure,
    }
    rows = all_channels(context.the_home())
    output.table(rows, columns, "No channels yet; try `holon channel add ntfy`.")
    for row in rows:
        if row.last_ignored and not context.wants_json():
            output.note(f"{row.id} has ignored {row.last_ignored}.")


@channel.command()
@click.argument("name", required=False)
def test(name: str | None) -> None:
    """Send a test over a channel, or over each, and then whatever it is owed."""
    actor, home = context.the_actor(), context.the_home()
    actor.require_operator("test a channel")
    if not (chosen := all_channels(home) if name is None else [one_channel(home, name)]):
        raise HolonError("there is no channel; `holon channel add KIND` sets one up")
    results = []
    for one in chosen:
        try:
            works = trying.send_test(actor, home, one.id, one.settings)
            trying.catch_up(home, one.id, one.settings)
            results.append({"id": one.id, "sent": True, "text": f"{works}; a test is on its way"})
        except HolonError as error:
            results.append({"id": one.id, "sent": False, "text": str(error)})
    output.confirm(results, "\n".join(f"{result['id']}: {result['text']}" for result in results))
    sys.exit(0 if all(result["sent"] for result in results) else 1)


@channel.command()
@click.argument("name")
def remove(name: str) -> None:
    """Remove a channel, with whatever it is still owed. Its secret stays in secrets.env."""
    owed = channels.remove(context.the_actor(), context.the_home(), name)
    unsent = f" {owed} unsent letter(s) went with it; `holon status` shows what still needs you." if owed else ""
    output.confirm({"id": name, "removed": True}, f"Removed {name}.{unsent}")
