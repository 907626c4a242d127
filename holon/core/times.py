"""Durations and instants, as people write and read them."""

import re
from datetime import UTC, datetime, timedelta

from holon.core.errors import InvalidError

_UNITS = {"d": 86_400_000, "h": 3_600_000, "m": 60_000, "s": 1000, "ms": 1}
_SPELLINGS = {
    spelling: milliseconds
    for spellings, milliseconds in {
        "w wk week weeks": 7 * _UNITS["d"],
        "d day days": _UNITS["d"],
        "h hr hrs hour hours": _UNITS["h"],
        "m min mins minute minutes": _UNITS["m"],
        "s sec secs second seconds": _UNITS["s"],
        "ms msec millisecond milliseconds": 1,
    }.items()
    for spelling in spellings.split()
}
_LONGEST_MS = 100 * 365 * _UNITS["d"]
_TERM = r"([0-9]{1,20}(?:\.[0-9]+)?)\s*([a-z]+)\s*"

_CORRECTION = timedelta(hours=3)  # as for cron: a smaller step back is waited out
_EARLIEST = datetime(2025, 1, 1, tzinfo=UTC)  # a clock before this has not been set yet, as on a board with no battery


def has_been_corrected(recorded: datetime, now: datetime) -> bool:
    """Whether the clock has been set back so far since it showed `recorded` that it is taken to have been wrong."""
    return now >= _EARLIEST and recorded - now > _CORRECTION


def milliseconds(count: int | None, key: str) -> timedelta | None:
    """The duration in an optional argument named `key`."""
    return None if count is None else _duration(count, f"{key}: ")


def _duration(count: float, prefix: str = "") -> timedelta:
    if count < 1:
        raise InvalidError(f"{prefix}a duration must be at least 1 ms; give a number above zero")
    if count > _LONGEST_MS:
        raise InvalidError(f"{prefix}a duration must be under 100 years; give a smaller number")
    return timedelta(milliseconds=round(count))


def parse_duration(text: str) -> timedelta:
    written = text.strip().lower()
    if re.fullmatch(r"[0-9.]+", written):
        raise InvalidError(f'{written} has no unit; write "{written}s", "{written}m" or "{written}h"')
    terms = re.findall(_TERM, written)
    if not terms or re.sub(_TERM, "", written) or any(unit not in _SPELLINGS for _, unit in terms):
        raise InvalidError(f'{text!r} is not a duration; write it like "90s", "10m" or "1h30m"')
    return _duration(sum(float(number) * _SPELLINGS[unit] for number, unit in terms))


def format_duration(duration: timedelta, terms: int | None = None) -> str:
    left = duration // timedelta(milliseconds=1)
    parts: list[str] = []
    for unit, size in _UNITS.items():
        count, left = divmod(left, size)
        if count or parts:
            parts.append(f"{count}{unit}" if count else "")  # a zero takes up a term: roughly "3d", not "3d26s"
    return "".join(parts[:terms]) or "0s"


def roughly(duration: timedelta) -> str:
    return format_duration(timedelta(seconds=round(abs(duration).total_seconds())), terms=2)


def distance_to(instant: datetime, now: datetime) -> str:
    distance = instant - now
    return f"in {roughly(distance)}" if distance.total_seconds() > 0 else f"{roughly(distance)} ago"


def parse_instant(text: str) -> datetime:
    """An ISO 8601 time. Without an offset the result is naive, and the caller knows the zone."""
    written = re.sub(r"\s{0,9}(UTC|Z)$", "Z", text.strip().upper())
    written = re.sub(r"^(\d{4}-\d\d-\d\d)[T ]+(\d):", r"\1T0\2:", written)
    try:
        instant = datetime.fromisoformat(written)
    except ValueError:
        ambiguous = re.match(r"\d\d?[/.-]\d\d?[/.-]\d\d", written)
        cause = "could be day-first or month-first" if ambiguous else "is not a date and time"
        raise InvalidError(f'{text!r} {cause}; write it like "2027-03-04 09:00" or "2027-03-04T09:00:00Z"') from None
    if not 1970 <= instant.year < 2200:
        raise InvalidError(f"{text!r} is out of range; give a year from 1970 to 2199")
    return instant


def parse_since(text: str, now: datetime) -> datetime:
    """A time in the past: a duration back from `now`, "today", "yesterday", a time of day, or an instant.

    `now` is in the zone that holds for a time without an offset.
    """
    written = text.strip().lower().removesuffix(" ago").removeprefix("-")
    midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
    if written == "today":
        since = midnight
    elif written == "yesterday":
        since = midnight - timedelta(days=1)
    elif found := re.fullmatch(r"([01]?[0-9]|2[0-3]):([0-5][0-9])", written):  # its latest occurrence
        since = midnight.replace(hour=int(found[1]), minute=int(found[2]))
        if since > now:
            since -= timedelta(days=1)
    elif re.match(r"[0-9]+[-/]|[0-9]+\.[0-9]+\.", written):
        since = instant if (instant := parse_instant(text)).tzinfo else instant.replace(tzinfo=now.tzinfo)
    elif written[:1].isdigit():
        since = now.astimezone(UTC) - parse_duration(written)
    else:
        raise InvalidError(f'{text!r} is not a time; write it like "12h", "yesterday", "09:00" or "2027-03-04 09:00"')
    if since > now:
        raise InvalidError(f"{text!r} lies in the future; give an earlier time")
    return since.astimezone(UTC)


def format_instant(instant: datetime) -> str:
    """RFC 3339, with milliseconds only where there are some."""
    text = instant.isoformat(timespec="milliseconds" if instant.microsecond else "seconds")
    return text.replace("+00:00", "Z")


def to_the_second(instant: datetime) -> str:
    return format_instant(instant.astimezone(UTC).replace(microsecond=0))
