"""Timers, and when they are due. `zone` is the machine's, for a timer that names none."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cached_property, lru_cache
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import astuple

from holon.core import calendars
from holon.core.checks import Setter, cannot_be_run, require_command
from holon.core.errors import InvalidError
from holon.core.records import Record, Values, build, plain, spellings
from holon.core.times import milliseconds

TimerStatus = Literal["active", "paused", "completed", "cancelled"]

_SCHEDULE_KEYS = ("at", "after", "every", "cron", "on_calendar", "path", "timezone")
_LONG_AGO = datetime(1970, 1, 2, tzinfo=UTC)


class Timer(Record, frozen=True, kw_only=True, dict=True):  # the dict is for `cached_property`
    other_spellings = spellings(
        {
            'to keep the timer from firing, write status = "paused"': "enabled enable active disabled disable paused "
            "pause suspend suspended state",
            "did you mean 'timezone'?": "tz zone cron_tz",
            "did you mean 'every'?": "interval period frequency repeat repeat_every every_ms on_unit_active_sec",
            "did you mean 'after'?": "delay in after_ms on_active_sec",
            "did you mean 'at'?": "when time date start starts start_at start_date run_at",
            "write the schedule as cron, every, at or on_calendar": "schedule days day weekdays hour hours",
            "did you mean 'until'?": "end ends end_at end_date expires expires_at stop_at",
            "did you mean 'max_fires'?": "count times limit max_runs repeats once",
            "did you mean 'missed'?": "persistent catch_up",
            "did you mean 'check'?": "if only_if condition",
            "a timer only tells its agent; put the command in check, or ask for it in summary": "command cmd run exec "
            "script",
            "the agent is told only summary, or objective; put the text there": "message prompt text instructions task",
            "did you mean 'path'?": "watch glob",
            "did you mean 'workspace'?": "cwd workdir working_directory",
            'write context = "fresh"': "fresh isolated",
            "a firing's WorkItem gets only objective and verify; say it in objective": "done_when todo todo_list plan",
            "a timer belongs to the agent in whose folder it lies; move the file, or remove the key": "agent",
            "Holon does not merge YAML keys; write them out": "<<",
        }
    )
    needless = (
        "enabled=true enable=true active=true state=active disabled=false disable=false paused=false pause=false "
        "suspend=false suspended=false persistent=true once=false fresh=false"
    )

    summary: str = ""
    objective: str = ""
    verify: str = ""
    at: datetime | None = None
    after: timedelta | None = None
    every: timedelta | None = None
    cron: str = ""
    on_calendar: str = ""
    path: str = ""
    timezone: str = ""
    until: datetime | None = None
    max_fires: int | None = None
    missed: Literal["once", "skip"] = "once"
    check: str = ""
    wake_on: Literal["success", "change"] = "success"
    workspace: str = ""  # for the check, and for a relative path
    set_by: Setter = "operator"  # whose check and path they are
    model: str = ""
    context: Literal["shared", "fresh"] = "shared"
    status: TimerStatus = "active"
    work_item: str = ""

    def __post_init__(self) -> None:
        if not self.purpose.strip():
            raise InvalidError("summary is missing; say what the timer is for", "summary")
        starts = [key for key in ("at", "after", "cron", "on_calendar", "path") if getattr(self, key)]
        if not (starts or self.every):
            raise InvalidError(
                'the timer has no schedule; give it at, after, every, cron, on_calendar or path: every = "10m"'
            )
        if self.every and (self.cron or self.on_calendar or self.path):  # it may follow at or after, but not a calendar
            starts.append("every")
        if len(starts) > 1:
            raise InvalidError(f"{starts[0]} and {starts[1]} are two schedules; keep one", starts[1])
        if self.max_fires is not None and self.max_fires < 1:
            raise InvalidError("max_fires is below 1, so the timer can never fire; raise it", "max_fires")
        if cannot_be_run(self.check):
            raise InvalidError("check is not a command; give one, or remove the key", "check")
        if self.wake_on == "change" and not self.check:
            raise InvalidError("wake_on = change compares what a check prints; give a check too", "wake_on")
        if not self.path.isprintable() or self.path.isspace():
            raise InvalidError('path is not a pattern of files; write it on one line, like "~/drop/*.pdf"', "path")
        require_command(self.verify)
        if self.verify and not self.objective:
            raise InvalidError("verify is for the WorkItem that a firing creates; give an objective too", "verify")
        if self.model and "/" not in self.model:
            raise InvalidError("model names no provider; write PROVIDER/MODEL", "model")
        zone = self.zone(UTC)
        if self.at and self.until and _absolute(self.until, zone) < _absolute(self.at, zone):
            raise InvalidError("until comes before at, so the timer can never fire; move one of them", "until")
        if (self.cron or self.on_calendar) and next(self._calendar(_LONG_AGO, zone), None) is None:
            raise InvalidError(f"{starts[0]} matches no date, so the timer can never fire; check the day", starts[0])

    @property
    def purpose(self) -> str:
        return self.summary or self.objective

    @property
    def is_open(self) -> bool:
        return self.status in ("active", "paused")

    @property
    def is_active(self) -> bool:
        return self.status == "active"

    @property
    def is_paused(self) -> bool:
        return self.status == "paused"

    @property
    def recurs(self) -> bool:
        return bool(self.every or self.cron or self.on_calendar or self.path)

    @cached_property
    def schedule(self) -> str:
        return schedule_in({key: plain(value) for key in _SCHEDULE_KEYS if (value := getattr(self, key)) is not None})

    def zone(self, default: tzinfo) -> tzinfo:
        return calendars.zone_named(self.timezone) if self.timezone else default

    def instants(self, since: datetime, after: datetime, zone: tzinfo) -> Iterator[datetime]:
        """The scheduled instants later than `after`, for a timer that was first seen at `since`."""
        if self.path:
            return
        zone = self.zone(zone)
        for instant in self._calendar(after, zone) if self.cron or self.on_calendar else self._grid(since, after, zone):
            if self.until and instant > _absolute(self.until, zone):
                return
            yield instant

    def watches(self, count: int) -> bool:
        """Whether it still looks for files after `count` firings.

        `until` has no say, since a file that came before it fires the timer however late.
        """
        return bool(self.path) and self.is_active and (self.max_fires is None or count < self.max_fires)

    def end(self, zone: tzinfo) -> datetime | None:
        return _absolute(self.until, self.zone(zone)) if self.until else None

    def _calendar(self, after: datetime, zone: tzinfo) -> Iterator[datetime]:
        if self.cron:
            return calendars.cron(self.cron, after, zone)
        return calendars.on_calendar(self.on_calendar, after, zone)

    def _grid(self, since: datetime, after: datetime, zone: tzinfo) -> Iterator[datetime]:
        """Counted from the first instant and never from a firing, so that nothing drifts."""
        instant = _absolute(self.at, zone) if self.at else since + (self.after or self.every or timedelta())
        if self.every and instant <= after:
            instant += ((after - instant) // self.every + 1) * self.every
        while after < instant and instant.year < 9000:
            yield instant
            if not self.every:
                return
            instant += self.every


def schedule_in(values: Values) -> str:
    """In words, from a timer as the journal has it."""
    return ", ".join(f"{key} {values[key]}" for key in _SCHEDULE_KEYS if values.get(key))


def _absolute(instant: datetime, zone: tzinfo) -> datetime:
    return (instant if instant.tzinfo else instant.replace(tzinfo=zone)).astimezone(UTC)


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
    through: datetime  # every instant up to this one has been dealt with
    passed: bool = False  # whether there has been one, fired or missed
    count: int = 0
    by_hand: int = 0
    last_fired_at: datetime | None = None


def firings_key(name: str, timer: Timer) -> str:
    """A changed schedule starts afresh, and one that comes back, say by `git checkout`, is remembered."""
    return f"{name}/{timer.schedule}"


def upcoming(timer: Timer, firings: Firings, zone: tzinfo) -> Iterator[datetime]:
    """The instants that have not been dealt with; the first may be in the past."""
    if timer.recurs or not firings.passed:
        instants = timer.instants(firings.since, firings.through if timer.recurs else _LONG_AGO, zone)
        for count, instant in enumerate(instants, firings.count):
            if timer.max_fires and count >= timer.max_fires:
                return
            yield instant


def next_instant(timer: Timer, firings: Firings, zone: tzinfo) -> datetime | None:
    return _next_instant(timer, astuple(firings), zone)


@lru_cache(maxsize=4096)  # each look of a wake asks several times for every timer, and a calendar is slow to walk
def _next_instant(timer: Timer, firings: tuple[Any, ...], zone: tzinfo) -> datetime | None:
    return next(upcoming(timer, Firings(*firings), zone), None)
