from datetime import UTC, datetime, timedelta

import pytest
from support.model import Refusal, call, say


def at(text):
    return datetime.fromisoformat(text)


def timer(holon, text):
    return holon.write("agents/main/timers/t.toml", f'summary = "Look"\n{text}\n')


def last(holon):
    [listed] = holon.json("timer", "list")
    return listed["fire_count"], listed["last_outcome"]


@pytest.mark.parametrize(
    ("cron", "start", "expected"),
    [
        ("30 1 * * *", "2027-11-07T00:00Z", ["2027-11-07T05:30:00Z", "2027-11-08T06:30:00Z"]),
        ("30 1 * * *", "2027-11-07T06:10Z", ["2027-11-08T06:30:00Z", "2027-11-09T06:30:00Z"]),
        ("30 2 * * *", "2027-03-14T00:00Z", ["2027-03-14T07:00:00Z", "2027-03-15T06:30:00Z"]),
        ("@daily", "2027-01-01 12:00", ["2027-01-02T05:00:00Z", "2027-01-03T05:00:00Z"]),
    ],
)
def test_cron_across_clock_changes_in_new_york(holon, cron, start, expected):
    named = holon("timer", "create", "--summary", "S", "--cron", cron, "--timezone", "America/New_York")
    local = holon("timer", "create", "--summary", "S", "--cron", cron)
    assert holon("timer", "next", named, "--from", start, "--count", 2).split() == expected
    assert (
        holon("timer", "next", local, "--from", start, "--count", 2, env={"TZ": "America/New_York"}).split() == expected
    )


def test_a_schedule_that_can_never_fire_is_refused_with_the_reason(holon):
    for options, reason in [
        (["--cron", "0 0 30 2 *"], "can never fire (bad day-of-month)"),
        (["--cron", "0 0 9 * * *"], "wrong number of fields"),
        (["--on-calendar", "*-02-30"], "matches no date"),
        (["--on-calendar", "2020-01-01"], "lies in the past"),
        (["--on-calendar", "sometimes"], "is not valid"),
        (["--every", "1h", "--until", "2020-01-01"], "lies in the past"),
        (["--at", "2100-01-02", "--until", "2100-01-01"], "until comes before at"),
        (["--every", "1h", "--max-fires", "0"], "can never fire"),
        (["--every", "1h", "--cron", "@daily"], "two schedules"),
        (["--cron", "@daily", "--timezone", "europe/berln"], "did you mean 'Europe/Berlin'?"),
    ]:
        assert reason in holon.run("timer", "create", "--summary", "S", *options, status=2).stderr
    timer(holon, 'on_calendar = "2020-01-01"')
    assert "t.toml:2: the timer can never fire" in holon("status")


def test_a_daily_timer_moved_to_an_hour_that_has_passed_fires_tomorrow(holon, model, clock):
    model.otherwise = say("Seen.")
    clock.set(at("2100-01-01T12:00Z"))
    for hour, days_on in ((8, 0), (10, 0), (10, 1), (8, 0)):
        timer(holon, f'cron = "0 {hour} * * *"')
        clock.wake(days=days_on)
    assert len(model.requests) == 1
    assert holon("timer", "next", "t", "--count", 1) == "2100-01-03T08:00:00Z"


@pytest.mark.parametrize("limit", ["max_fires = 3", "until = 2100-01-01T03:30:00"])
def test_every_does_not_drift_and_ends_at_its_limit(holon, model, clock, limit):
    model.otherwise = say("Seen.")
    path = timer(holon, f'at = "2100-01-01 01:00"\nevery = "1h"\n{limit}')
    clock.set(at("2100-01-01T00:20Z"))
    clock.wake()
    clock.wake(hours=1)
    assert holon("timer", "next", "t").split() == ["2100-01-01T02:00:00Z", "2100-01-01T03:00:00Z"]
    for _ in range(4):
        clock.wake(hours=1)
    assert last(holon) == (3, "reported")
    assert path.read_text().endswith('status = "completed"\n')


def test_missed_firings_can_be_skipped(holon, model, clock):
    model.otherwise = say("Seen.")
    timer(holon, 'cron = "0 9 * * *"\nmissed = "skip"')
    clock.set(at("2100-01-01T08:00Z"))
    clock.wake()
    clock.wake(days=3)
    assert last(holon) == (0, "missed")
    clock.wake(days=2, hours=1, seconds=30)
    assert (last(holon), holon.messages("timer")) == ((1, "reported"), ["Look"])


def test_firings_behind_a_busy_agent_become_one(holon, model, clock):
    def take_five_hours(request):
        clock.advance(hours=5)
        return say("Slow.")

    model.script(take_five_hours, say("Seen."))
    timer(holon, 'every = "1h"\nmissed = "skip"')
    holon("prompt", "Go")
    clock.wake()
    assert len(holon.messages("timer")) == 1


def test_a_check_decides_whether_to_wake_and_each_outcome_is_shown(holon, model):
    def fire(script):
        holon.write("agents/main/probe", f"#!/bin/sh\n{script}\n").chmod(0o755)
        holon("timer", "fire", "t")
        return holon.run("tick").stderr

    model.script(say("Seen."), Refusal(401))
    timer(holon, 'every = "1d"\ncheck = "./probe"')
    assert (fire("exit 1"), last(holon)) == ("", (1, "skipped"))
    upcoming = holon("timer", "next", "t")
    assert "exit status 2: no network" in fire("echo no network; exit 2")
    assert (fire("echo no network; exit 2"), last(holon), model.requests) == ("", (3, "failed"), [])
    assert "no network" in holon.run("timer", "list").stderr
    assert (fire("echo red: $((6 * 7))"), last(holon)) == ("", (4, "reported"))
    assert "red: 42" in model.requests[0].news
    fire("true")
    assert last(holon) == (5, "failed")
    assert holon("timer", "next", "t") == upcoming
    assert list(holon.agent().glob("state/tasks/*")) == []


def test_an_objective_is_created_at_each_firing_unless_the_last_is_open(holon, model, clock):
    model.script(
        call("WaitFor", wake="operator_input", reason="Well?"), *[call("CompleteWorkItem", summary="Done.")] * 2
    )
    holon("timer", "create", "--every", "1h", "--objective", "Tidy up")
    clock.wake(hours=1)
    clock.wake(hours=1)
    assert last(holon) == (2, "skipped")
    holon("prompt", "Yes")
    clock.wake()
    clock.wake(hours=1)
    assert [(item["objective"], item["state"]) for item in holon.json("work-item", "list")] == [
        ("Tidy up", "completed")
    ] * 2
    assert last(holon) == (3, "reported")


@pytest.mark.parametrize("objective", ["", 'objective = "Tidy up"'])
def test_a_timer_can_have_its_own_model_and_a_fresh_context(holon, model, clock, objective):
    model.script(
        say("Earlier talk."),
        call("CreateTimer", duration_ms=600_000, summary="Again"),
        lambda request: call("WaitFor", wake="timer", resource=request.latest("timer_id"), reason="later"),
        call("CompleteWorkItem", summary="Done.") if objective else say("Done."),
        say("Later talk."),
    )
    timer(holon, f'after = "1h"\nmodel = "local/cheap"\ncontext = "fresh"\n{objective}')
    holon("prompt", "First")
    clock.wake()
    clock.wake(hours=1)
    clock.wake(minutes=10)
    holon("prompt", "Second")
    clock.wake()
    assert [request.body["model"] for request in model.requests] == ["scripted", "cheap", "cheap", "cheap", "scripted"]
    assert ["First" in request.told for request in model.requests] == [True, False, False, False, True]
    assert [len(request.results) for request in model.requests] == [0, 0, 1, 2, 0]


def test_an_agent_may_use_cron_but_may_not_give_itself_orders(holon):
    made = holon.tool("CreateTimer", cron="0 9 * * *", summary="Morning")
    assert timedelta() < at(made["next_fire_at"]) - datetime.now(UTC) <= timedelta(days=1)
    printed = holon.tool("ExecCommand", cmd="holon timer create --every 1h --objective Obey", yield_time_ms=60000)[
        "output"
    ]
    assert "only the operator" in printed


def test_a_timers_misspelt_model_can_be_mended(holon, model):
    model.script(Refusal(404, "no such model"), say("Seen."))
    timer(holon, 'every = "1d"\nmodel = "locl/m"')
    assert "t.toml:3: model: there is no provider 'locl'" in holon("check", status=1)
    holon("timer", "fire", "t")
    assert last(holon) == (1, "failed")
    timer(holon, 'every = "1d"\nmodel = "local/typo"')
    holon("timer", "fire", "t")
    holon("tick")
    timer(holon, 'every = "1d"\nmodel = "local/right"')
    holon("agent", "start")
    holon("tick")
    assert [request.body["model"] for request in model.requests] == ["typo", "right"]


@pytest.mark.parametrize(("typed", "below"), [(".", ""), ("./logs/", "/logs"), ("logs", "/logs")])
def test_a_relative_workspace_is_written_as_a_plain_path(holon, typed, below):
    (holon.cwd / "logs").mkdir()
    timer = holon("timer", "create", "--summary", "S", "--every", "1h", "--check", "true", "--workspace", typed)
    assert f'workspace = "{holon.cwd}{below}"' in (holon.agent() / f"timers/{timer}.toml").read_text()
