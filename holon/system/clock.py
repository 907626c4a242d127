"""The time, and the machine's time zone."""

import os
import time
from datetime import UTC, datetime, tzinfo
from functools import lru_cache
from io import BytesIO


def now() -> datetime:
    """To the millisecond, so that an instant is the same after it has been written down."""
    instant = datetime.now(UTC)
    return instant.replace(microsecond=instant.microsecond // 1000 * 1000)


def zone() -> tzinfo:
    """The machine's time zone, with its rules; `astimezone` would give only the present offset."""
    return _zone_from(_zone_setting(), int(time.time()))


def _zone_setting() -> str:
    """A zone's name, or the path of its file."""
    return os.environ.get("TZ", "/etc/localtime").removeprefix(":")


@lru_cache(maxsize=1)  # every calendar timer asks; `second` lets a long-lived process see a change of zone
def _zone_from(name: str, second: int) -> tzinfo:
    from zoneinfo import ZoneInfo

    try:
        if not name.startswith("/"):
            return ZoneInfo(name)
        with open(name, "rb") as file:
            return _zone_in(file.read())
    except (KeyError, ValueError, OSError):
        return now().astimezone().tzinfo or UTC


@lru_cache(maxsize=1)  # zones compare by identity
def _zone_in(data: bytes) -> tzinfo:
    from zoneinfo import ZoneInfo

    return ZoneInfo.from_file(BytesIO(data))


def zone_name() -> str:
    """Such as "Asia/Kathmandu", or "" if the machine does not say."""
    name = _zone_setting()
    return os.path.realpath(name).partition("zoneinfo/")[2] if name.startswith("/") else name
