"""Timers, and when they are due."""

from datetime import UTC, datetime, timedelta
from typing import Literal

from msgspec import Struct

from holon.core.errors import InvalidError
from holon.core.records import Record, Values, build, to_values
from holon.core.times import milliseconds

_SCHEDULE_KEYS = ("at", "after", "every")


class Timer(Record, frozen=True, kw_only=True):
    summary: str
    at: datetime | None = None
    after: timedelta | None = None
    every: timedelta | None = None
    status: Literal["active", "completed", "cancelled"] = "active"
    work_item: str = ""

    def __post_init__(self) -> None:
        if not self.summary.strip():
            raise InvalidError("summary is empty; say what the timer is for", "summary")
        if not (self.at or self.after or self.every):
            raise InvalidError('the timer has no schedule; give it at, after or every, such as every = "10m"')
        if self.at and self.after:
            raise InvalidError("at and after both set the first firing; keep one", "after")

    @property
    def is_open(self) -> bool:
        return self.status == "active"

    @property
    def schedule(self) -> str:
        values = to_values(self)
        return ", ".join(f"{key} {values[key]}" for key in _SCHEDULE_KEYS if key in values)


def timer_from(values: Values) -> Timer:
    """From a file's keys, or a command's or a request's, which may give `after` and `every` in milliseconds."""
    given = dict(values)
    for key in ("after", "every"):
        if (count := given.pop(f"{key}_ms", None)) is not None:
            if given.get(key) is not None:
                raise InvalidError(f"{key} and {key}_ms say the same thing; keep one")
            if not isinstance(count, int):
                raise InvalidError(f"{key}_ms is not a whole number; write digits only")
            given[key] = milliseconds(count, f"{key}_ms")
    return build(Timer, given)


class Firings(Struct, omit_defaults=True):
    """What has come of one timer under one schedule."""

    since: datetime
    count: int = 0
    last_fired_at: datetime | None = None


def firings_key(name: str, timer: Timer) -> str:
    """A changed schedule starts afresh, and one that comes back, say by `git checkout`, is remembered."""
    return f"{name}/{timer.schedule}"


def next_due(timer: Timer, firings: Firings) -> datetime | None:
    """The first scheduled instant that has not been dealt with, which may be in the past."""
    first = timer.at.astimezone(UTC) if timer.at else firings.since + (timer.after or timer.every or timedelta())
    if not timer.every:
        return None if firings.count else first
    dealt_with = firings.last_fired_at or firings.since
    if first > dealt_with:
        return first
    return first + ((dealt_with - first) // timer.every + 1) * timer.every
