"""Adding a channel: what each kind must be told, and the test that comes before anything is saved."""

from holon.admin import channels, settings
from holon.channels import kinds, trying
from holon.channels.base import Ask
from holon.core.actors import Actor
from holon.core.channel_settings import ChannelKind
from holon.core.errors import HolonError
from holon.core.records import Values
from holon.home.layout import Home


def require_may_add(actor: Actor, home: Home, name: str) -> None:
    """For before the questions, so that nobody answers them in vain."""
    actor.require_operator("add a channel")
    channels.require_free(home, name)


def steps_left(kind: ChannelKind, values: Values) -> list[Ask]:
    steps = kinds.class_of(kind).SET_UP
    return [step for step in steps if ("token_env" if step.key == "token" else step.key) not in values]


def first_lacking(kind: ChannelKind, values: Values, token: str) -> Ask | None:
    """A step that the channel cannot do without. One that only sends has `to`, and needs no `allow`."""
    for step in steps_left(kind, values):
        is_given = (step.key == "token" and token) or (step.key == "allow" and "to" in values)
        if step.default is None and not is_given:
            return step
    return None


def add_if_it_works(actor: Actor, home: Home, name: str, values: Values, token: str) -> str:
    """Says what works."""
    planned = channels.planned(name, values, has_token=bool(token))
    settings.secret_line("TOKEN", token)  # which refuses one that secrets.env cannot hold
    try:
        works = trying.send_test(actor, home, name, planned, token or None)
    except HolonError as error:
        raise HolonError(f"{error}. Nothing has been saved, so correct that in this command and run it again") from None
    channels.add(actor, home, name, planned, token)
    return works
