"""The kinds of channel. Each is imported only by a home that uses it."""

from importlib import import_module

from holon.channels.base import Channel, ChannelError
from holon.core.channel_settings import ChannelKind, ChannelSettings
from holon.home import config
from holon.home.layout import Home, tilde

_CLASSES: dict[ChannelKind, str] = {"ntfy": "Ntfy", "email": "Email", "telegram": "Telegram", "slack": "Slack"}


def class_of(kind: ChannelKind) -> type[Channel]:
    found: type[Channel] = getattr(import_module(f"holon.channels.{kind}"), _CLASSES[kind])
    return found


def channel_for(home: Home, settings: ChannelSettings) -> Channel:
    token = config.read_variables(home).get(settings.token_env, "").strip()
    if settings.token_env and not token:
        raise ChannelError(f"{settings.token_env} is not set; put it in {tilde(home.secrets)}")
    return class_of(settings.kind)(settings, token)
