"""Trying a channel out, for `holon channel test` and `holon doctor`."""

import os
from collections.abc import Iterator

from holon.channels import kinds, sending
from holon.channels.base import Outgoing
from holon.core.actors import Actor
from holon.core.channel_settings import ChannelSettings
from holon.core.errors import HolonError
from holon.core.findings import Finding
from holon.home import config
from holon.home.layout import DEFAULT_AGENT, Home, tilde
from holon.home.postboxes import Postbox
from holon.views.base import Info
from holon.views.channels import ChannelInfo, all_channels, one_channel


class Trial(Info, kw_only=True):
    id: str
    sent: bool
    text: str  # what works, or what went wrong


def send_test(actor: Actor, home: Home, name: str, settings: ChannelSettings, token: str | None = None) -> str:
    """Says what works. `token` is one that has not been stored yet."""
    actor.require_operator("test a channel")
    channel = kinds.channel_for(home, settings) if token is None else kinds.class_of(settings.kind)(settings, token)
    works = channel.check()
    text = f"This is a test of the channel {name}, from {os.uname().nodename}."
    channel.send(Outgoing(f"test.{os.urandom(8).hex()}", "Holon", text))
    return works


def try_out(actor: Actor, home: Home, name: str | None) -> list[Trial]:
    """One channel, or each. After a test has gone through, what is owed need not wait for the next retry."""
    actor.require_operator("test a channel")
    if not (chosen := all_channels(home) if name is None else [one_channel(home, name)]):
        raise HolonError("there is no channel; `holon channel add KIND` sets one up")
    trials = []
    for one in chosen:
        try:
            works = send_test(actor, home, one.id, one.settings)
            sending.send_owed(Postbox(home, one.id), one.settings, is_impatient=True)
            trials.append(Trial(id=one.id, sent=True, text=f"{works}; a test is on its way"))
        except HolonError as error:
            trials.append(Trial(id=one.id, sent=False, text=str(error)))
    return trials


def examine(home: Home) -> Iterator[Finding]:
    try:
        channels = all_channels(home)
    except HolonError:
        return  # the findings on files tell of this
    for channel in channels:
        yield from _findings(home, channel)


def _findings(home: Home, channel: ChannelInfo) -> Iterator[Finding]:
    topic, settings = f"channel {channel.id}", channel.settings
    try:
        works = kinds.channel_for(home, settings).check()
    except HolonError as error:
        yield Finding("problem", topic, str(error))
        return
    if channel.failure:
        yield Finding("warning", topic, f"{works}, but its last try failed: {channel.failure}")
    else:
        yield Finding("ok", topic, works)
    if settings.token_env and not config.read_secrets(home).get(settings.token_env):
        yield Finding("warning", topic, f"{settings.token_env} is only in this shell; put it in {tilde(home.secrets)}")
    if not settings.allow:
        yield Finding("warning", topic, f"nobody can answer there; add yourself to channels.{channel.id}.allow")
    elif settings.agent != DEFAULT_AGENT and settings.agent not in home.agent_names():
        yield Finding("problem", topic, f"there is no agent {settings.agent!r}; mend channels.{channel.id}.agent")
    if channel.last_ignored:
        yield Finding("ok", topic, f"it has ignored {channel.last_ignored}")
