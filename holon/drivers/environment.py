"""What a service or a cron job is given of the environment in which it was installed."""

import os

from holon.core import network
from holon.core.errors import HolonError
from holon.home.layout import Home
from holon.tasks.environment import HOLON

RECORDED = ("HOME", "PATH", "LANG", "TZ")  # none is a secret


def recorded_environment() -> dict[str, str]:
    """What any user may read."""
    plain = {name: os.environ[name] for name in RECORDED if os.environ.get(name)}
    return plain | {name: value for name, value in network_settings().items() if "@" not in value}


def private_environment() -> dict[str, str]:
    """The proxies whose URL holds a login."""
    return {name: value for name, value in network_settings().items() if "@" in value}


def network_settings() -> dict[str, str]:
    """With absolute paths, since a service starts in another directory."""
    found = {name: value for name in network.VARIABLES if (value := os.environ.get(name, "").strip())}
    for name in found.keys() & network.CERTIFICATES:
        found[name] = os.pathsep.join(map(os.path.abspath, found[name].split(os.pathsep)))
    return found


def check_paths(home: Home) -> None:
    for text in (str(home.path), HOLON[0], *recorded_environment().values()):
        if not text.isprintable() or "\\" in text or text != text.strip():
            remedy = "use one without control characters, backslashes, or a space at either end"
            raise HolonError(f"{text!r} cannot stand in a unit or a crontab; {remedy}")
