import os
from datetime import UTC, datetime, tzinfo


def now() -> datetime:
    """To the millisecond, so that an instant is the same after it has been written down."""
    instant = datetime.now(UTC)
    return instant.replace(microsecond=instant.microsecond // 1000 * 1000)


def zone() -> tzinfo:
    """The machine's time zone, with its rules; `astimezone` would give only the present offset."""
    from zoneinfo import ZoneInfo

    name = os.environ.get("TZ", "/etc/localtime").removeprefix(":")
    try:
        if not name.startswith("/"):
            return ZoneInfo(name)
        with open(name, "rb") as file:
            return ZoneInfo.from_file(file)
    except (KeyError, ValueError, OSError):
        return now().astimezone().tzinfo or UTC


def zone_name() -> str:
    """Such as "Asia/Kathmandu", or "" if the machine does not say."""
    name = os.environ.get("TZ", "/etc/localtime").removeprefix(":")
    return "".join(os.path.realpath(name).split("zoneinfo/")[1:2]) if name.startswith("/") else name
