"""The kinds of channel. Each is imported only by a home that uses it."""

from importlib import import_module

from holon.channels.base import Channel
from holon.core.channel_settings import ChannelKind

_CLASSES: dict[ChannelKind, str] = {"ntfy": "Ntfy", "email": "Email", "telegram": "Telegram", "slack": "Slack"}


def class_of(kind: ChannelKind) -> type[Channel]:
    found: type[Channel] = getattr(import_module(f"holon.channels.{kind}"), _CLASSES[kind])
    return found
