from datetime import UTC, datetime, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.entries import START, minute

from holon.core.errors import InvalidError
from holon.core.timers import Firings, firings_key, timer_from, upcoming


def timer(**keys):
    return timer_from({"summary": "Look"} | keys)


def next_minutes(one, firings, zone=UTC):
    return [(instant - START) / timedelta(minutes=1) for instant in islice(upcoming(one, firings, zone), 3)]


@pytest.mark.parametrize(
    ("keys", "complaint", "key"),
    [
        ({"summary": " ", "every": "1h"}, "summary is missing", "summary"),
        ({}, "has no schedule", ""),
        ({"at": "2030-01-01", "after": "1h"}, "at and after are two schedules", "after"),
        ({"cron": "@daily", "on_calendar": "daily"}, "two schedules", "on_calendar"),
        ({"cron": "@daily", "every": "1h"}, "two schedules", "every"),
        ({"every": "1h", "max_fires": 0}, "can never fire", "max_fires"),
        ({"every": "1h", "check": " "}, "not a command", "check"),
        ({"every": "1h", "check": "a\0"}, "not a command", "check"),
        ({"every": "1h", "model": "small"}, "names no provider", "model"),
        ({"every": "1h", "timezone": "Mars/Olympus"}, "is unknown", "timezone"),
        ({"at": "2030-01-02", "until": "2030-01-01"}, "until comes before at", "until"),
        ({"on_calendar": "*-02-30"}, "matches no date", "on_calendar"),
        ({"every": "1h", "every_ms": 5}, "say the same thing", ""),
        ({"after_ms": "5"}, "not a whole number", ""),
        ({"after_ms": 0}, "after_ms: a duration must be at least", ""),
    ],
)
def test_a_bad_timer_is_refused_with_its_key(keys, complaint, key):
    with pytest.raises(InvalidError, match=complaint) as refusal:
        timer(**keys)
    assert refusal.value.key == key


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"after": "10m"}, [10]),
        ({"after_ms": 90_000}, [1.5]),
        ({"at": "2030-01-01 00:10"}, [10]),
        ({"at": "2029-12-31 23:00"}, [-60]),
        ({"at": "2030-01-01 02:00", "timezone": "Europe/Berlin"}, [60]),
        ({"at": "2030-01-01 02:00Z", "timezone": "Europe/Berlin"}, [120]),
        ({"every": "10m"}, [10, 20, 30]),
        ({"every": "10m", "after": "1m"}, [1, 11, 21]),
        ({"every": "10m", "at": "2029-12-31 23:03"}, [3, 13, 23]),
        ({"every": "10m", "max_fires": 2}, [10, 20]),
        ({"every": "10m", "until": "2030-01-01 00:20"}, [10, 20]),
        ({"cron": "*/15 * * * *"}, [15, 30, 45]),
        ({"on_calendar": "hourly", "until": "2030-01-01 02:30", "timezone": "Europe/Berlin"}, [60]),
    ],
)
def test_when_a_new_timer_is_due(keys, expected):
    assert next_minutes(timer(**keys), Firings(START, START)) == expected


@pytest.mark.parametrize(
    ("keys", "past", "expected"),
    [
        ({"after": "10m"}, {"passed": True}, []),
        ({"after": "10m"}, {"by_hand": 1}, [10]),
        ({"every": "10m"}, {"passed": True, "count": 2}, [30, 40, 50]),
        ({"every": "10m", "max_fires": 3}, {"passed": True, "count": 2, "by_hand": 5}, [30]),
        ({"every": "10m", "max_fires": 2}, {"passed": True, "count": 2}, []),
    ],
)
def test_when_it_is_due_after_25_minutes(keys, past, expected):
    assert next_minutes(timer(**keys), Firings(START, minute(25), **past)) == expected


@pytest.mark.parametrize(("keys", "expected"), [({}, [300]), ({"timezone": "UTC"}, [0])])
def test_the_machines_zone_serves_a_timer_that_names_none(keys, expected):
    one = timer(at="2030-01-01 00:00", **keys)
    assert next_minutes(one, Firings(START, START), ZoneInfo("America/New_York")) == expected


def test_only_a_new_schedule_or_name_starts_afresh():
    key = firings_key("t", timer(every="1h"))
    assert firings_key("t", timer(every="60m", summary="Other", max_fires=2, check="true")) == key
    others = [("u", timer(every="1h")), ("t", timer(every="2h")), ("t", timer(every="1h", timezone="UTC"))]
    assert key not in [firings_key(*other) for other in others]


@given(st.integers(1, 10**9), st.integers(0, 10**11))
def test_every_keeps_to_its_grid_however_late_the_last_firing(period_ms, late_ms):
    period, through = timedelta(milliseconds=period_ms), START + timedelta(milliseconds=late_ms)
    first, second = islice(upcoming(timer(every_ms=period_ms), Firings(START, through), UTC), 2)
    assert through < first <= through + period
    assert ((first - START) % period, second - first) == (timedelta(), period)


def test_the_longest_period_ends_before_the_calendar_does():
    *_, last = upcoming(timer(every="36500d"), Firings(START, START), UTC)
    assert last > datetime(8899, 1, 1, tzinfo=UTC)
