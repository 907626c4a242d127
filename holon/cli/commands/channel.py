import sys
from typing import get_args

import click

from holon.admin import channels
from holon.channels import kinds, setting_up, trying
from holon.cli import context, output
from holon.cli.options import Group, read_stdin
from holon.core.channel_settings import EVENTS, ChannelKind
from holon.core.errors import InvalidError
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
    setting_up.require_may_add(actor, home, name)
    values: Values = {key: list(value) if isinstance(value, tuple) else value for key, value in given.items() if value}
    values = {"kind": kind, **values, "agent": context.given("agent")}
    token = read_stdin().strip() if token_stdin else ""
    if sys.stdin.isatty() and not token_stdin:
        token = _ask_for_the_rest(kind, values)
    elif step := setting_up.first_lacking(kind, values, token):
        option = "--token-stdin or --token-env" if step.key == "token" else f"--{step.key.replace('_', '-')}"
        raise InvalidError(f"{kind} needs {option} ({step.prompt}); on a terminal, this command asks for it")
    works = setting_up.add_if_it_works(actor, home, name, values, token)
    added = one_channel(home, name)
    output.confirm(added, f"{works}.\nA test is on its way, and {name} is in {tilde(home.config)}.")
    if not added.settings.allow:
        output.note(f"Nobody can answer there until you add yourself to channels.{name}.allow.")
    if not choice.current(home):
        output.note("Nothing sends or fetches its messages yet; type `holon daemon start`.")


def _ask_for_the_rest(kind: ChannelKind, values: Values) -> str:
    """Gives the token, and puts all else in `values`."""
    if missing := setting_up.steps_left(kind, values):
        output.note(f"{kinds.class_of(kind).INTRODUCTION}\n")
    for key, prompt, default in missing:
        prompt += " (not shown)" if key == "token" else ""
        typed = click.prompt(prompt, default=default, show_default=bool(default), hide_input=key == "token", err=True)
        if typed := typed.strip():
            values[key] = typed.replace(",", " ").split() if key == "allow" else typed
    return str(values.pop("token", ""))


@channel.command("list")
def list_channels() -> None:
    """List channels, with how many messages each has yet to send."""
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
    """Send a test over a channel, or over each, and then whatever is waiting to be sent."""
    trials = trying.try_out(context.the_actor(), context.the_home(), name)
    output.confirm(trials, "\n".join(f"{trial.id}: {trial.text}" for trial in trials))
    sys.exit(0 if all(trial.sent for trial in trials) else 1)


@channel.command()
@click.argument("name")
def remove(name: str) -> None:
    """Remove a channel, with whatever it has yet to send. Its secret stays in secrets.env."""
    owed = channels.remove(context.the_actor(), context.the_home(), name)
    unsent = f" {owed} unsent message(s) went with it; `holon status` shows what still needs you." if owed else ""
    output.confirm({"id": name, "removed": True}, f"Removed {name}.{unsent}")
