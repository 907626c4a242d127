"""Timers' checks: waking on a change, and those that the agent sets."""

import re
from pathlib import Path

import pytest
from support.model import call, say
from support.shell import until
from test_until import pass_time

TIMERS = Path(__file__).parents[1] / "docs/timers.md"


def recipe(heading):
    return re.search(r"```toml\n(.*?)```", TIMERS.read_text().partition(heading)[2], re.DOTALL)[1]


def timers_told(holon):
    return holon.messages("timer")


def test_the_recipe_for_an_alert_on_change(holon, model, clock):
    holon.write("../bin/df", f"#!/bin/sh\necho Use%; cat {holon.cwd}/use\n").chmod(0o755)
    holon.write("agents/main/timers/disk.toml", recipe("### Tell me only when it changes"))
    model.otherwise = say("Seen.")
    clock.wake()
    requests = []
    for use in ("41%", "41%", "91%", "91%", "41%"):
        (holon.cwd / "use").write_text(f"{use}\n")
        pass_time(holon, clock, minutes=15)
        requests.append(len(model.requests))
    assert requests == [0, 0, 1, 1, 2] and "-41%\n+91%" in model.requests[0].news


def test_a_failure_is_no_change_but_finding_nothing_is(holon, model, clock):
    holon.write("agents/main/timers/t.toml", 'summary = "S"\nevery = "1h"\ncheck = "grep red log"\nwake_on = "change"')
    model.otherwise = say("Seen.")
    clock.wake()
    outcomes = []
    for log in ("red", None, "red", "green"):
        holon.write("agents/main/log", log) if log else (holon.agent() / "log").unlink()
        pass_time(holon, clock, hours=1)
        outcomes.append(holon.json("timer", "list")[0]["last_outcome"])
    assert outcomes == ["skipped", "failed", "skipped", "reported"] and timers_told(holon)[0].endswith("-red")


def test_a_change_waits_while_the_last_item_is_open_and_a_new_check_starts_afresh(holon, model, clock):
    text = 'objective = "Look"\nevery = "1h"\ncheck = "cat value"\nwake_on = "change"'
    holon.write("agents/main/timers/t.toml", text)
    model.otherwise = call("WaitFor", wake="operator_input", reason="Well?")
    clock.wake()
    for value in "abc":
        holon.write("agents/main/value", value)
        pass_time(holon, clock, hours=1)
    holon("work-item", "cancel", holon.json("work-item", "list")[0]["id"])
    pass_time(holon, clock, hours=1)
    assert [text[-5:] for text in timers_told(holon)] == ["-a\n+b", "-b\n+c"]
    holon.write("agents/main/timers/t.toml", text.replace("cat value", "echo other"))
    pass_time(holon, clock, hours=1)
    assert "first output" in holon.json("timer", "list")[0]["last_detail"]


def test_the_agents_watch_counts_from_the_moment_that_it_is_set(holon, model, clock):
    holon.write("agents/main/workspace/value", "41")
    holon.tool("CreateTimer", summary="S", interval_ms=86_400_000, check="cat value", wake_on="change")
    pass_time(holon, clock)
    holon.write("agents/main/workspace/value", "91")
    model.script(say("It changed."))
    pass_time(holon, clock, days=1)
    assert "-41\n+91" in model.requests[0].news


def test_wake_on_change_needs_a_check(holon):
    refused = holon.run("timer", "create", "--summary", "S", "--every", "1h", "--wake-on", "change", status=2)
    assert "give a check too" in refused.stderr


def test_the_agents_standing_check_runs_where_it_was_made_and_is_listed(holon, model, clock):
    made = call("CreateTimer", summary="Watch", interval_ms=3_600_000, check="cat flag", standing=True)
    model.script(
        call("CreateWorkItem", objective="Set up"), made, call("CompleteWorkItem", summary="Set."), say("Seen.")
    )
    holon("run", "Watch the flag")
    assert holon("timer", "list").endswith("\tWatch\tcat flag")
    until(lambda: not holon.runner())
    pass_time(holon, clock, hours=1)
    assert len(model.requests) == 3
    (holon.cwd / "flag").write_text("raised")
    pass_time(holon, clock, hours=1)
    assert "raised" in model.requests[3].news


@pytest.mark.parametrize("rule", ['deny = ["curl *"]', 'tools = ["CreateTimer"]'])
def test_the_agents_check_is_held_to_its_permissions_when_set_and_when_run(holon, clock, rule):
    name = holon.tool("CreateTimer", summary="S", interval_ms=60_000, check="touch ran; curl x")["timer_id"]
    holon.write("agents/main/agent.toml", f"permissions.{rule}")
    assert "forbids it" in holon.tool("CreateTimer", summary="S", interval_ms=1, check="curl x", status=1)["error"]
    pass_time(holon, clock, minutes=1)
    assert f"{name} failed: its check cannot start" in holon.run("timer", "list").stderr
    assert f"timer {name}: its check cannot start" in holon("status")
    assert not list(holon.home.rglob("ran"))


@pytest.mark.parametrize(("verdict", "status", "runs"), [("approve", "active", 4), ("deny", "cancelled", 0)])
def test_one_approval_covers_a_timers_check(holon, model, clock, verdict, status, runs):
    holon.write("agents/main/agent.toml", 'permissions.ask = ["tee *"]')
    log = holon.write("agents/main/workspace/runs", "")
    model.otherwise = say("Very well.")
    assert (
        "approve"
        in holon.tool("CreateTimer", summary="S", interval_ms=60_000, check="echo | tee -a runs; false")["remark"]
    )
    for _ in range(2):
        pass_time(holon, clock, minutes=1)
    [question] = holon.json("agent", "status")["waiting_on_you"]
    holon(verdict, question["id"])
    until(lambda: not holon.keeper(question["id"]))
    pass_time(holon, clock)
    for _ in range(3):
        pass_time(holon, clock, minutes=1)
    assert (holon.json("timer", "list")[0]["status"], len(log.read_text())) == (status, runs)
    assert holon.json("agent", "status")["waiting_on_you"] == []


def test_slow_checks_keep_no_other_agent_waiting(holon, model, latch):
    holon.use_model(model, top="daemon.parallel_agents = 2")
    for name in ("a", "b"):
        holon.write(f"agents/{name}/timers/t.toml", f'summary = "S"\nafter = "1ms"\ncheck = """{latch.command}"""')
    model.otherwise = say("Here.")
    holon.start_daemon()
    until(lambda: len(latch.pids) == 2)
    holon("prompt", "Hello")
    until(lambda: holon.journal("turn_ended"))
    latch.release()
    until(lambda: holon.journal("turn_ended", "a") and holon.journal("turn_ended", "b"))


@pytest.mark.parametrize("meanwhile", ["renamed", "unreadable"])
def test_a_firing_outlasts_an_edit_during_its_check(holon, model, latch, meanwhile):
    text = f'summary = "S"\nevery = "1d"\ncheck = """{latch.command}; echo found"""'
    path = holon.write("agents/main/timers/t.toml", text)
    model.script(say("Seen."))
    holon("timer", "fire", "t")
    latch.wait_for_start()
    path.rename(path.with_stem("new")) if meanwhile == "renamed" else path.write_text("summary = ")
    holon("tick")
    latch.release()
    until(lambda: not holon.keeper(holon.journal("task_started")[0]["id"]))
    holon("tick")
    if meanwhile == "unreadable":
        holon.rest()
        path.write_text(text)
        holon("tick")
    assert "found" in model.requests[0].news


def test_a_wait_for_a_timer_whose_check_said_no_is_not_told_that_it_fired(holon, model, clock):
    name = holon.tool("CreateTimer", summary="S", duration_ms=3_600_000, check="false")["timer_id"]
    holon.tool("WaitFor", wake="timer", resource=name, reason="R")
    model.script(say("Seen."))
    pass_time(holon, clock, hours=1)
    assert "its last check did not pass" in model.requests[0].news


def test_checks_that_overlap_without_end_let_a_tick_return(holon):
    for seconds in ("1.1", "1.3", "1.7"):
        holon.write(
            f"agents/main/timers/{seconds}.toml", f'summary = "S"\nevery = "1s"\ncheck = "sleep {seconds}; false"'
        )
    holon("timer", "fire", "1.1")
    holon("tick")
    assert holon.journal("timer_fired")


def test_a_check_that_keeps_being_interrupted_fails_and_the_next_firing_has_all_its_tries(holon):
    def outcome_of_a_firing(number):
        holon("timer", "fire", "t")
        until(lambda: holon("wake") or len(holon.journal("firing_ended")) == number)
        return holon.journal("firing_ended")[-1]["outcome"], len((holon.agent() / "runs").read_text())

    check = "printf x >> runs; [ $(wc -c < runs) -ge 6 ] || kill -9 $PPID; exit 1"
    holon.write("agents/main/timers/t.toml", f'summary = "S"\nevery = "1h"\ncheck = "{check}"')
    assert outcome_of_a_firing(1) == ("failed", 3)
    assert "its check interrupted" in holon("status", "--check", status=1)
    assert outcome_of_a_firing(2) == ("skipped", 6)
    holon("status", "--check")
