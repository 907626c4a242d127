"""Adding a channel to a home's settings, and removing one."""

import re

from holon.admin import settings
from holon.core.actors import Actor
from holon.core.channel_settings import ChannelSettings
from holon.core.errors import HolonError, InvalidError, not_found
from holon.core.records import Values, build, to_values
from holon.core.settings import HomeConfig
from holon.home import config, postboxes, skeleton
from holon.home.layout import Home
from holon.home.postboxes import Postbox
from holon.system import durable


def require_free(home: Home, name: str) -> None:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,63}", name):
        raise InvalidError(f"{name!r} cannot name a channel; use letters, digits and '-', starting with a letter")
    if name in config.read_home_config(home).channels:
        raise HolonError(f"there is a channel {name!r} already; give another --name, or remove that one first")


def planned(name: str, values: Values, *, has_token: bool) -> ChannelSettings:
    """A token that is given is kept in secrets.env, under a name made from the channel's."""
    if has_token:
        values = {"token_env": f"{name.upper().replace('-', '_')}_TOKEN", **values}
    return build(HomeConfig, {"channels": {name: values}}).channels[name]


def add(actor: Actor, home: Home, name: str, channel: ChannelSettings, token: str) -> None:
    actor.require_operator("add a channel")
    skeleton.set_up_home(home)
    with home.lock("adding-channel"):
        require_free(home, name)  # again, since another command may have taken the name while this one sent its test
        if token:
            settings.store_secret(actor, home, channel.token_env, token)
        settings.put(actor, home, {f"channels.{name}.{key}": value for key, value in to_values(channel).items()})
    postboxes.save_settings(home)


def remove(actor: Actor, home: Home, name: str) -> int:
    """Gives the number of letters that it was still owed."""
    actor.require_operator("remove a channel")
    if name not in (channels := config.read_home_config(home).channels):
        raise not_found("channel", name, channels, "`holon channel list` shows those that exist")
    box = Postbox(home, name)
    owed = len(box.waiting())
    settings.remove(actor, home, ["channels", name])
    postboxes.save_settings(home)
    durable.discard(box.folder)
    return owed
