"""Recurring work costs the same on any day, and a stale history is not sent again."""

import json
from datetime import timedelta

import pytest
from support.model import call, say
from support.shell import until

QUIET = say("NO_NEWS")
LOOK = call("ExecCommand", cmd="echo 41%")
CLAUDE = "anthropic/claude-sonnet-5-6"


def timer(holon, model, clock, every="15m", more=""):
    holon.write("agents/main/timers/disk.toml", f'summary = "Look at the disk"\nevery = "{every}"\n{more}')
    holon("prompt", "Hello")  # so that the notice of the new timer does not come with its first firing
    fire(clock, model, say("Hello."), minutes=0)
    holon("agent", "reset")
    model.requests.clear()


def fire(clock, model, *steps, minutes=15):
    """The first request of the firing."""
    model.script(*steps)
    clock.wake(minutes=minutes)
    assert model.steps == []
    return model.requests[-len(steps)]


def size(request):
    return int(request.headers["content-length"])


def test_a_quiet_firing_takes_one_request_tells_nobody_and_leaves_the_history(holon, model, api, clock):
    timer(holon, model, clock)
    sizes = [size(fire(clock, model, QUIET)) for _ in range(5)]
    assert len(model.requests) == 5 and "NO_NEWS" in model.requests[0].system
    assert max(sizes) - min(sizes) < 20 and model.requests[-1].told.count('origin="timer"') == 1
    assert {(ended.get("reply"), ended["silent"]) for ended in holon.journal("turn_ended")[1:]} == {(None, True)}


def test_the_operator_is_never_answered_with_silence(holon, model):
    model.script(QUIET)
    assert holon("run", "Which word keeps you silent?") == "NO_NEWS"


ROUNDS = {
    "one line": lambda number: [say("All is well.")],
    "a new line": lambda number: [say(f"All is well, for the {number}th time.")],
    "a look": lambda number: [LOOK, QUIET],
    "a different look": lambda number: [call("ReadFile", path=f"log-{number}"), QUIET],
    "a silent wait": lambda number: [call("WaitFor", wake="timer", resource="disk", reason="R", delivery="silent")],
}


@pytest.mark.long
@pytest.mark.parametrize("shape", ROUNDS)
def test_requests_stop_growing_and_an_alarm_is_not_forgotten(holon, model, api, clock, shape):
    timer(holon, model, clock)
    fire(clock, model, say("The disk is at 91%.", reasoning="thought"))
    sizes = [size(fire(clock, model, *ROUNDS[shape](number))) for number in range(10, 32)]
    assert max(sizes[-4:]) <= max(sizes[-10:-4]) + 20 and sizes[-1] < sizes[0] + 2500
    assert "The disk is at 91%." in json.dumps(model.requests[-1].history)


def test_a_watch_that_rechecks_its_item_stays_flat(holon, model, clock):
    model.otherwise = LOOK + call("WaitFor", wake="external", reason="CI", recheck_after_ms=60_000, delivery="silent")
    holon("work-item", "create", "Watch")
    for _ in range(12):
        clock.wake(seconds=61)
    assert abs(size(model.requests[-1]) - size(model.requests[4])) < 20 and "Watch" in model.requests[-1].told


def test_the_stages_of_an_items_work_stay_although_timers_part_them(holon, model, clock):
    pause = call("WaitFor", wake="external", reason="Let it settle", recheck_after_ms=60_000)
    holon("work-item", "create", "Roll it out")
    for stage in range(4):
        fire(clock, model, call("WriteFile", path=f"stage-{stage}", content="") + pause, minutes=2)
    assert all(f"stage-{stage}" in str(model.requests[-1].history) for stage in range(3))


def test_a_timer_that_makes_items_stays_flat(holon, model, clock):
    holon.write("agents/main/timers/t.toml", 'objective = "Tidy up"\nevery = "15m"')
    clock.wake()
    sizes = [size(fire(clock, model, call("CompleteWorkItem", summary="Nothing to tidy."))) for _ in range(6)]
    assert abs(sizes[-1] - sizes[2]) < 20


def test_the_first_look_stays_to_be_compared_with(holon, model, clock):
    timer(holon, model, clock, more='check = "cat reading"')
    model.otherwise = QUIET
    for number, reading in enumerate(("first-41", "second-42", "third-43"), 1):
        holon.write("agents/main/reading", reading)
        clock.advance(minutes=15)
        until(lambda number=number: clock.wake() or len(model.requests) == number)
    assert [word in model.requests[-1].told for word in ("first-41", "second-42", "third-43")] == [True, False, True]


def test_a_firing_that_found_real_work_or_met_the_operator_stays(holon, model, clock):
    timer(holon, model, clock)
    fire(clock, model, *(call("WriteFile", path=f"fix-{number}", content="x") for number in range(9)), QUIET)
    fire(clock, model, say("It is at 91%."))
    holon("prompt", "Why?")
    fire(clock, model, say("Because of the logs."), minutes=0)
    before = model.requests[-1].history
    fire(clock, model, say("It is at 92%."))
    after = fire(clock, model, QUIET).history
    assert after[: len(before)] == before and "fix-8" in str(after)


def long_job(holon, model, clock, steps):
    """Each step adds some 4,000 tokens."""
    holon("prompt", "Port the parser; keep the name parse_all.")
    writes = (call("WriteFile", path=f"part-{number}", content="word " * 3200) for number in range(steps))
    fire(clock, model, *writes, say("Ported, but for the dates."), minutes=0)
    return size(model.requests[-1])


@pytest.mark.parametrize(
    ("steps", "minutes", "is_thinned"), [(8, 61, True), (8, 20, False), (25, 20, True), (25, 2, False), (2, 600, False)]
)
def test_a_large_history_is_thinned_once_its_cache_has_lapsed(holon, model, clock, steps, minutes, is_thinned):
    holon.use_hosted(model, CLAUDE)
    before = long_job(holon, model, clock, steps)
    holon("prompt", "And the dates?")
    after = fire(clock, model, say("Soon."), minutes=minutes)
    assert (size(after) < before / 2, len(model.requests)) == (is_thinned, steps + 2)
    assert all(words in str(after.history) for words in ("parse_all", "but for the dates", "And the dates?"))


def test_frequent_firings_do_not_keep_a_long_history_alive(holon, model, clock):
    timer(holon, model, clock)
    before = long_job(holon, model, clock, 8)
    assert [size(fire(clock, model, QUIET)) < before / 2 for _ in range(6)] == [False] * 3 + [True] * 3


def lifetimes(request):
    return [mark.partition("}")[0].count("1h") for mark in json.dumps(request.body).split('"cache_control": {')[1:]]


@pytest.mark.parametrize("name", [CLAUDE, "openrouter/anthropic/claude-sonnet-5.5"])
@pytest.mark.parametrize(("minutes", "is_long"), [(1, 0), (15, 1), (120, 0)])
def test_claudes_cache_lives_as_long_as_the_agent_sleeps(holon, model, clock, name, minutes, is_long):
    holon.use_hosted(model, name)
    timer(holon, model, clock, f"{minutes}m")
    fire(clock, model, say("It is at 91%."), minutes=minutes)
    assert lifetimes(fire(clock, model, QUIET, minutes=minutes)) == [is_long, 0]  # the report may yet give way
    assert lifetimes(fire(clock, model, QUIET, minutes=minutes)) == [is_long, is_long, 0]


def test_a_slow_conversation_or_a_running_task_gets_the_long_lifetime(holon, model, clock, latch):
    holon.use_hosted(model, CLAUDE)
    for minutes, is_long in ((0, 0), (1, 0), (15, 1), (1, 0)):
        holon("prompt", "Hi")
        assert lifetimes(fire(clock, model, say("Hi."), minutes=minutes)) == [is_long] * 2
    holon("prompt", "Build")
    fire(clock, model, call("ExecCommand", cmd=latch.command, yield_time_ms=0), say("Begun."), minutes=1)
    assert lifetimes(model.requests[-1]) == [1, 1]


@pytest.mark.parametrize(
    ("name", "key"), [("openai/gpt-6.2-sol", "prompt_cache_key"), ("openrouter/x/y", "session_id")]
)
def test_each_agent_has_a_key_of_its_own_for_the_cache(holon, model, name, key):
    holon.use_hosted(model, name)
    holon("agent", "create", "other")
    model.otherwise = say("Hi.")
    for agent in ("main", "main", "other"):
        holon("run", "--agent", agent, "Hi")
    first, second, other = (request.body[key] for request in model.requests)
    assert first == second != other and lifetimes(model.requests[0]) == []


@pytest.mark.parametrize(("every", "ttl"), [(timedelta(minutes=15), None), (timedelta(hours=2), "12h")])
def test_openai_is_told_where_a_firing_will_be_cut_off(holon, model, clock, every, ttl):
    holon.use_hosted(model, "openai/gpt-6.2-sol")
    timer(holon, model, clock, f"{every.seconds}s")
    first, second = (fire(clock, model, QUIET, minutes=every.seconds / 60).body["input"] for _ in range(2))
    assert first[0] == second[0] and first[0]["content"][0]["prompt_cache_breakpoint"].get("ttl") == ttl


def test_an_alarm_is_delivered_whatever_word_follows_it(holon, model, clock):
    timer(holon, model, clock)
    fire(clock, model, say("I'll look.") + LOOK, say("Still 41%.\nNO_NEWS"))
    fire(clock, model, say("The disk is full!") + call("WriteFile", path="seen", content="99"), QUIET)
    holon("prompt", "--external", "A mail has come.")
    fire(clock, model, say("The disk is still full.\nNO_NEWS"))
    replies = [ended.get("reply") for ended in holon.journal("turn_ended")[1:]]
    assert replies == [None, "The disk is full!", "The disk is still full.\nNO_NEWS"]


def test_the_last_report_stays_whole(holon, model, clock):
    timer(holon, model, clock)
    report = "\n".join(f"test_number_{number} fails with a long message" for number in range(30)) + "\nShall I revert?"
    fire(clock, model, say(report))
    fire(clock, model, LOOK, QUIET)
    holon("prompt", "Yes")
    assert report in fire(clock, model, say("Reverted."), minutes=1).told


def test_a_chain_of_reminders_is_thinned_too(holon, model, clock):
    again = call("CreateTimer", summary="Look " * 400, duration_ms=900_000)
    holon("prompt", "Keep looking")
    sizes = [size(fire(clock, model, again, QUIET, minutes=16)) for _ in range(24)]
    assert max(sizes) < 80_000 and any(entry.get("was_stale") for entry in holon.journal("compacted"))
