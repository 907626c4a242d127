"""Calendar expressions. Debian's cron and systemd are the references, clock changes included."""

from collections.abc import Iterator
from datetime import UTC, datetime, tzinfo

from holon.core.errors import InvalidError, closest

_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


def zone_named(name: str) -> tzinfo:
    from zoneinfo import ZoneInfo, available_timezones

    try:
        return UTC if name.upper() == "UTC" else ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        likely = closest(name.title(), available_timezones())
        remedy = f"did you mean {likely!r}?" if likely else 'write it like "Europe/Berlin"'
        raise InvalidError(f"timezone: {name!r} is unknown; {remedy}", "timezone") from None


def cron(expression: str, after: datetime, zone: tzinfo) -> Iterator[datetime]:
    from cronsim import CronSim, CronSimError

    fields = _NICKNAMES.get(expression.strip().lower(), expression)
    try:
        if len(fields.split()) != 5:  # a sixth would silently be taken for seconds
            raise CronSimError("wrong number of fields")
        return _later(CronSim(fields, after.astimezone(zone)), after)
    except (CronSimError, ValueError) as error:
        remedy = 'write minute, hour, day, month and weekday, like "0 9 * * 1-5"'
        raise InvalidError(f"cron: {expression!r} can never fire ({str(error).lower()}); {remedy}", "cron") from None


def on_calendar(expression: str, after: datetime, zone: tzinfo) -> Iterator[datetime]:
    from oncalendar import OnCalendarError, TzIterator

    try:
        return _later(TzIterator(expression, after.astimezone(zone)), after)
    except (OnCalendarError, ValueError, OSError) as error:
        message = f'on_calendar: {expression!r} is not valid ({str(error).lower()}); write it like "Mon..Fri 09:00"'
        raise InvalidError(message, "on_calendar") from None


def _later(instants: Iterator[datetime], after: datetime) -> Iterator[datetime]:
    """From inside an hour that repeats, the libraries offer times of its first pass."""
    return (instant for local in instants if (instant := local.astimezone(UTC)) > after)
