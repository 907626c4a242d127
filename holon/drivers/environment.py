"""What a service or a cron job is given of the environment in which it was installed."""

import os

from holon.core.errors import HolonError
from holon.home.layout import Home
from holon.tasks.environment import HOLON

RECORDED = ("HOME", "PATH", "LANG", "TZ")  # none is a secret


def recorded_environment() -> dict[str, str]:
    return {name: os.environ[name] for name in RECORDED if os.environ.get(name)}


def check_paths(home: Home) -> None:
    for text in (str(home.path), HOLON[0], *recorded_environment().values()):
        if not text.isprintable() or "\\" in text or text != text.strip():
            raise HolonError(
                f"{text!r} cannot stand in a unit or a crontab; use a path without control characters or \\"
            )
