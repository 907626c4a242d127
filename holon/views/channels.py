"""The channels, and how each is doing."""

from holon.core.channel_settings import ChannelSettings
from holon.core.errors import not_found
from holon.home import config
from holon.home.layout import Home
from holon.home.postboxes import Postbox
from holon.views.base import Info


class ChannelInfo(Info, kw_only=True):
    inlined = "settings"

    id: str
    settings: ChannelSettings
    owed: int  # letters
    failure: str  # the latest, until it works again
    last_ignored: str


def all_channels(home: Home) -> list[ChannelInfo]:
    return [one_channel(home, name) for name in config.read_home_config(home).channels]


def one_channel(home: Home, name: str) -> ChannelInfo:
    if name not in (channels := config.read_home_config(home).channels):
        raise not_found("channel", name, channels, "`holon channel list` shows those that exist")
    box, settings = Postbox(home, name), channels[name]
    receiving = box.receiving()
    return ChannelInfo(
        id=name,
        settings=settings,
        owed=len(box.waiting()),
        failure=box.sending().failure or (receiving.failure if settings.allow else ""),
        last_ignored=receiving.ignored,
    )
