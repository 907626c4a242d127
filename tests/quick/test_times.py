from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from holon.core.errors import InvalidError
from holon.core.times import (
    distance_to,
    format_duration,
    format_instant,
    milliseconds,
    parse_duration,
    parse_instant,
    parse_since,
    roughly,
    to_the_second,
)

NOW = datetime(2027, 3, 4, 9, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "seconds", "written"),
    [
        ("1ms", 0.001, "1ms"),
        ("90s", 90, "1m30s"),
        ("1.5h", 5400, "1h30m"),
        (" 1 Hour 30 mins ", 5400, "1h30m"),
        ("30m1h", 5400, "1h30m"),
        ("2w", 1_209_600, "14d"),
        ("1d1s", 86_401, "1d1s"),
    ],
)
def test_a_duration_is_read_loosely_and_written_one_way(text, seconds, written):
    assert parse_duration(text) == timedelta(seconds=seconds)
    assert format_duration(timedelta(seconds=seconds)) == written


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("5", '5 has no unit; write "5s"'),
        *[(text, "is not a duration") for text in ("", "h", "-1h", "1h30", "1 month", "1h, 2m", "٣s")],
        ("0s", "at least 1 ms"),
        ("0.4ms", "at least 1 ms"),
        ("36501d", "under 100 years"),
    ],
)
def test_a_bad_duration_is_refused(text, complaint):
    with pytest.raises(InvalidError, match=complaint):
        parse_duration(text)


def test_milliseconds_are_optional_and_an_error_names_their_key():
    assert (milliseconds(None, "wait_ms"), milliseconds(1500, "wait_ms")) == (None, timedelta(seconds=1.5))
    with pytest.raises(InvalidError, match=r"^wait_ms: "):
        milliseconds(0, "wait_ms")


@pytest.mark.parametrize(
    ("seconds", "expected"),
    [(0, "0s ago"), (59.6, "in 1m"), (-90, "1m30s ago"), (7199, "in 1h59m"), (90_061, "in 1d1h")],
)
def test_a_distance_has_two_terms_at_most(seconds, expected):
    assert distance_to(NOW + timedelta(seconds=seconds), NOW) == expected


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("2027-03-04", "2027-03-04T00:00:00"),
        ("2027-03-04 9:00", "2027-03-04T09:00:00"),
        (" 2027-03-04t09:00z ", "2027-03-04T09:00:00Z"),
        ("2027-03-04 09:00 UTC", "2027-03-04T09:00:00Z"),
        ("2027-03-04T09:00:00.25+05:30", "2027-03-04T09:00:00.250+05:30"),
    ],
)
def test_an_instant_is_read_loosely_and_written_one_way(text, written):
    assert format_instant(parse_instant(text)) == written


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("03/04/2027", "day-first or month-first"),
        ("3.4.27", "day-first or month-first"),
        ("tomorrow", "is not a date and time"),
        ("2027-02-30", "is not a date and time"),
        ("1969-12-31", "out of range"),
        ("2200-01-01", "out of range"),
    ],
)
def test_a_bad_instant_is_refused(text, complaint):
    with pytest.raises(InvalidError, match=complaint):
        parse_instant(text)


def test_an_instant_to_the_second_is_in_utc():
    assert to_the_second(parse_instant("2027-03-04T09:00:00.999+01:00")) == "2027-03-04T08:00:00Z"


@given(st.integers(0, 5 * 10**12))
def test_an_instant_reads_back_to_the_millisecond(count):
    instant = NOW + timedelta(milliseconds=count)
    assert parse_instant(format_instant(instant)) == instant


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("90m", "2027-03-28T06:30:00Z"),
        ("1 day ago", "2027-03-27T08:00:00Z"),
        ("-2h", "2027-03-28T06:00:00Z"),
        ("Today", "2027-03-27T23:00:00Z"),
        ("yesterday", "2027-03-26T23:00:00Z"),
        ("9:30", "2027-03-28T07:30:00Z"),
        ("18:00", "2027-03-27T17:00:00Z"),
        ("2027-03-01", "2027-02-28T23:00:00Z"),
        ("2027-03-28T01:00:00Z", "2027-03-28T01:00:00Z"),
        ("5", "has no unit"),
        ("03/04/2027", "day-first or month-first"),
        ("last week", "is not a time"),
        ("2028-01-01", "lies in the future"),
    ],
)
def test_since_on_the_morning_that_summer_time_begins(text, expected):
    now = datetime(2027, 3, 28, 10, tzinfo=ZoneInfo("Europe/Berlin"))
    try:
        found = format_instant(parse_since(text, now))
    except InvalidError as error:
        found = str(error)
    assert expected in found


@pytest.mark.parametrize(
    ("seconds", "words"), [(0, "0s"), (61, "1m1s"), (3601, "1h"), (3 * 86400 + 26, "3d"), (86400 + 3660, "1d1h")]
)
def test_a_rough_duration_has_two_neighbouring_units(seconds, words):
    assert roughly(timedelta(seconds=seconds)) == words
