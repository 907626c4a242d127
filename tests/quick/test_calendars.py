from datetime import UTC, datetime, timedelta
from itertools import islice, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from holon.core.calendars import cron, on_calendar, zone_named
from holon.core.errors import InvalidError

CLOCK_CHANGES = [
    ("America/New_York", "2027-03-14T07:00Z"),
    ("America/New_York", "2027-11-07T06:00Z"),
    ("Europe/Berlin", "2027-03-28T01:00Z"),
    ("Europe/Berlin", "2027-10-31T01:00Z"),
]


def at(text):
    return datetime.fromisoformat(text)


def first(count, calendar, expression, after, zone="UTC"):
    return list(islice(calendar(expression, after, zone_named(zone)), count))


@pytest.mark.parametrize(
    ("in_cron", "in_systemd", "expected"),
    [
        ("@hourly", "hourly", ["2027-01-01T10:00", "2027-01-01T11:00"]),
        (" @Daily ", "daily", ["2027-01-02", "2027-01-03"]),
        ("@midnight", "00:00", ["2027-01-02", "2027-01-03"]),
        ("@weekly", "Sun", ["2027-01-03", "2027-01-10"]),
        ("@monthly", "monthly", ["2027-02-01", "2027-03-01"]),
        ("@yearly", "yearly", ["2028-01-01", "2029-01-01"]),
        ("@annually", "annually", ["2028-01-01", "2029-01-01"]),
        ("0 9 * * 1-5", "Mon..Fri 09:00", ["2027-01-04T09:00", "2027-01-05T09:00"]),
        ("*/20 * * * *", "*:0/20", ["2027-01-01T09:20", "2027-01-01T09:40"]),
        ("0 0 31 * *", "*-*-31", ["2027-01-31", "2027-03-31"]),
        ("0 0 29 2 *", "*-02-29", ["2028-02-29", "2032-02-29"]),
    ],
)
def test_what_follows_nine_on_a_friday(in_cron, in_systemd, expected):
    friday, instants = at("2027-01-01T09:00Z"), [at(text).replace(tzinfo=UTC) for text in expected]
    assert first(2, cron, in_cron, friday) == first(2, on_calendar, in_systemd, friday) == instants


def test_a_day_and_a_weekday_mean_either_in_cron_and_both_in_systemd():
    start = at("2027-01-09T00:00Z")
    assert first(2, cron, "0 0 13 * 5", start) == [at("2027-01-13T00:00Z"), at("2027-01-15T00:00Z")]
    assert first(1, on_calendar, "Fri *-*-13", start) == [at("2027-08-13T00:00Z")]


@pytest.mark.parametrize(
    ("calendar", "expression", "complaint"),
    [
        (cron, "* * * *", "wrong number of fields"),
        (cron, "0 0 9 * * *", "wrong number of fields"),
        (cron, "@reboot", "wrong number of fields"),
        (cron, "60 * * * *", "bad minute"),
        (cron, "0 0 30 2 *", "bad day-of-month"),
        (on_calendar, "sometimes", "is not valid"),
        (on_calendar, "25:00", "is not valid"),
    ],
)
def test_a_bad_expression_is_refused_at_once(calendar, expression, complaint):
    with pytest.raises(InvalidError, match=complaint) as refusal:
        calendar(expression, at("2027-01-01T00:00Z"), UTC)
    assert refusal.value.key == calendar.__name__


@pytest.mark.parametrize(
    ("name", "remedy"),
    [("europe/berln", "did you mean 'Europe/Berlin'"), ("../x", "write it like"), ("", "write it like")],
)
def test_an_unknown_zone_has_a_remedy(name, remedy):
    with pytest.raises(InvalidError, match=remedy):
        zone_named(name)


@given(
    st.sampled_from([(cron, "*/20 * * * *"), (cron, "30 1,2 * * *"), (on_calendar, "*:0/20"), (on_calendar, "1,2:30")]),
    st.sampled_from(CLOCK_CHANGES),
    st.integers(-150, 150),
)
def test_time_only_goes_forward_around_a_clock_change(schedule, change, minutes):
    zone, after = change[0], at(change[1]) + timedelta(minutes=minutes)
    instants = first(5, *schedule, after, zone)
    assert len(instants) == 5
    assert all(earlier < later for earlier, later in pairwise([after, *instants]))


@given(st.sampled_from(CLOCK_CHANGES), st.integers(0, 4), st.integers(0, 59))
def test_a_daily_cron_job_runs_once_a_day_across_a_clock_change(change, hour, minute):
    zone, after = change[0], at(change[1]) - timedelta(days=2)
    days = [
        one.astimezone(zone_named(zone)).toordinal() for one in first(4, cron, f"{minute} {hour} * * *", after, zone)
    ]
    assert days == list(range(days[0], days[0] + 4))
