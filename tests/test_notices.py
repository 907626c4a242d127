"""Nothing that needs the operator is silent."""

import json
import os
import re
import sys

import pytest
from support.http import send
from support.model import Refusal, call, say
from support.shell import until

CRASH = f"{sys.executable} -S -c 'import no_such_module'"


@pytest.fixture
def heard(holon):
    """What the hooks have been given, once they have all run."""
    for event in ("question", "failure"):
        holon.write(f"hooks/on-{event}", '#!/bin/sh\ncat >> "$HOLON_HOME/events"\n').chmod(0o755)
    events = holon.write("events", "")

    def heard():
        until(lambda: holon("tick") or len(holon.journal("hook_ended")) == len(holon.journal("hook_owed")))
        return [(event["event"], event["text"]) for event in map(json.loads, events.read_text().splitlines())]

    return heard


def notices(holon):
    return [notice for agent in holon.json("status") for notice in agent["notices"]]


def settle_checks(holon):
    until(lambda: holon("tick") or len(holon.journal("task_ended")) == len(holon.journal("task_started")))


@pytest.mark.parametrize(
    ("fields", "text"),
    [({"plan_status": "needs_input"}, "How should I go on?"), ({"blocked_by": "Legal"}, "blocked by: Legal")],
)
def test_what_a_tool_leaves_waiting_is_a_notice(holon, model, heard, fields, text):
    model.script(call("UpdateWorkItem", **fields), say("Waiting."))
    item = holon("work-item", "create", "Job")
    holon("tick")
    [(event, told)] = heard()
    assert (event, text in told, text in holon("status", "--check", status=3)) == ("question", True, True)
    holon("ack")
    holon("status", "--check", status=3)
    holon("work-item", "cancel", item)
    holon("status", "--check")
    assert len(heard()) == 1


def test_a_question_or_a_dead_end_that_is_written_by_hand_is_one_too(holon, model, heard):
    holon.write("agents/main/work-items/a.toml", 'objective = "A"\nplan_status = "needs_input"\nquestion = "Which?"')
    holon.write("agents/main/work-items/b.toml", 'objective = "B"\ndepends_on = ["c"]')
    holon.write("agents/main/work-items/c.toml", 'objective = "C"\nstate = "cancelled"')
    holon("status", "--check", status=3)
    assert heard() == [("question", "Which?"), ("question", "b: depends on c, which ended as cancelled")]


def test_a_question_keeps_its_age_while_its_file_is_broken_and_after_a_rename(holon, model, heard, clock):
    model.script(call("WaitFor", wake="operator_input", reason="Which?"))
    path = holon.agent() / "work-items" / f"{holon('work-item', 'create', 'Job')}.toml"
    clock.wake(days=-3)
    good = path.read_text()
    path.write_text(good + "oops")
    holon("tick")
    path.write_text(good)
    holon("tick")
    path.rename(path.with_name("renamed.toml"))
    assert [event for event, _ in heard()] == ["question", "failure"]
    assert "holon answer --agent main renamed TEXT\n  asked 3d" in holon("status")


def test_a_broken_timer_is_one_notice_until_it_is_mended(holon, heard):
    good = 'summary = "Nightly"\ncron = "0 3 * * *"\n'
    timer = holon.write("agents/main/timers/nightly.toml", good)
    holon("tick")
    holon("status", "--check")
    timer.write_text(good + "oops\n")
    assert "nightly.toml:3" in holon("status", "--check", status=1)
    holon("tick")
    timer.write_text("# Moved down\n" + good + "oops\n")
    assert [(event, "nightly.toml:3" in text) for event, text in heard()] == [("failure", True)]
    holon("ack", notices(holon)[0]["id"])
    holon("tick")
    assert "Acknowledged, but not mended" in holon("status", "--check")
    timer.write_text(good)
    holon("tick")
    timer.write_text(good + "oops\n")
    assert len(heard()) == 2
    holon("status", "--check", status=1)


def test_a_failed_item_is_a_notice_until_it_is_acknowledged_or_reopened(holon, model, heard):
    model.otherwise = call("CompleteWorkItem", outcome="failed", summary="No access.")
    first, second = (holon("work-item", "create", name) for name in ("First", "Second"))
    assert heard() == [("failure", f"{item} has failed: No access.") for item in (first, second)]
    shown = holon("status", "--check", status=1)
    assert f"holon work-item reopen --agent main {first}" in shown
    assert "only the operator" in holon.run("ack", env={"HOLON_CALLER": "main"}, status=1).stderr
    assert "no notice 'third'" in holon.run("ack", "third", status=1).stderr
    holon("ack", first)
    assert [notice["subject"] for notice in notices(holon)] == [second]
    holon("work-item", "reopen", second)
    holon("status", "--check")


def test_a_completed_item_is_news_for_a_day_and_no_trouble(holon, model, clock):
    model.otherwise = call("CompleteWorkItem", summary="Done.")
    holon("work-item", "create", "Old")
    clock.wake(days=-2)
    item = holon("work-item", "create", "New")
    holon("tick")
    done = holon.run("status", "--check")
    assert f"main: {item} is completed, not verified: Done." in done.stderr
    assert [notice["subject"] for notice in notices(holon)] == [item] and item not in done.stdout


def test_parking_is_one_notice_through_its_retries(holon, model, heard, clock, monkeypatch):
    monkeypatch.setattr("holon.runtime.parking.QUICK_RETRIES", (0, 0, 0))
    model.otherwise = Refusal(503)
    holon("prompt", "Hi")
    clock.wake()
    [notice] = notices(holon)
    clock.wake(hours=2)
    assert len(holon.journal("parked")) == 2
    assert ([(one["id"], one["since"]) for one in notices(holon)], len(heard())) == (
        [(notice["id"], notice["since"])],
        1,
    )
    model.otherwise = say("Back.")
    clock.wake(hours=2)
    assert notices(holon) == []


@pytest.mark.parametrize(
    ("check", "shown", "status"),
    [
        (CRASH, "ModuleNotFoundError", 1),
        ("set -u; f() { echo $NO_SUCH; }; (f); exit 1", "unbound variable", 1),
        ("echo 41 percent full; false", "41 percent full", 0),
        ("exit 2", "exit status 2", 1),
    ],
)
def test_what_a_check_last_said_is_shown_and_a_crash_is_a_notice(holon, heard, check, shown, status):
    timer = holon("timer", "create", "--summary", "Look", "--every", "1h", "--check", check)
    for _ in range(2):
        holon("timer", "fire", timer)
        settle_checks(holon)
    assert (shown in holon("status", "--check", status=status), len(heard())) == (True, status)
    holon("timer", "cancel", timer)
    holon("status", "--check")


def test_a_wait_whose_command_crashes_is_a_notice(holon, model):
    model.script(call("WaitFor", wake="external", reason="CI", until=CRASH))
    item = holon("work-item", "create", "Watch")
    until(lambda: holon("tick") or holon.journal("wait_tried"))
    assert "ModuleNotFoundError" in holon("status", "--check", status=1)
    holon("work-item", "cancel", item)
    holon("status", "--check")


def test_a_wrong_signature_is_counted_with_its_cause(holon, heard):
    holon.use_script("true")
    holon.write("secrets.env", "HOOK_SECRET=right\n")
    holon.start_daemon()
    url = holon("callback", "create", "--signature", "gitlab", "--secret-env", "HOOK_SECRET")
    assert [send(url, "x", headers).status for headers in ({"X-Gitlab-Token": "wrong"}, {})] == [401, 401]
    [listed] = holon.json("callback", "list")
    assert (listed["refused_count"], listed["call_count"], "signature" in listed["last_refusal"]) == (2, 0, True)
    assert ("has refused a call" in holon("status", "--check", status=1), len(heard())) == (True, 1)
    assert send(url, "x", {"X-Gitlab-Token": "right"}).status == 202
    holon("status", "--check")


def test_a_wake_that_does_not_come_is_a_failure(holon, clock):
    holon.write("agents/main/timers/t.toml", 'summary = "S"\nevery = "1h"')
    clock.wake(hours=-2)
    printed = holon("status", "--check", status=1)
    assert ("nothing has woken it" in printed, "holon ack" in printed) == (True, False)
    assert "holon ack" not in holon("agent", "status", "main")
    assert [notice["dismissible"] for notice in notices(holon)] == [False]
    assert [row["notice"]["dismissible"] for row in holon.json("report")["problems"]] == [False]


def test_an_unreadable_journal_cannot_be_dismissed_and_holds_up_no_other_agents_notice(holon):
    holon("prompt", "First")
    holon("agent", "create", "other")
    holon.write("agents/other/timers/t.toml", "every = ")
    [segment] = holon.agent().glob("state/journal/*.jsonl")
    segment.write_text(segment.read_text() + '{"type": "nonsense"}\n')
    by_flag = {notice["dismissible"]: notice for notice in notices(holon)}
    assert re.findall(r"holon ack (\S+)`", holon("status")) == [by_flag[True]["id"]]
    assert "t.toml" in holon.run("ack").stderr
    assert [notice["id"] for notice in notices(holon)] == [by_flag[False]["id"]]
    assert segment.name in holon.run("ack", status=1).stderr


def test_a_question_from_an_earlier_holon_has_its_age_and_runs_no_hook_again(holon, heard):
    holon.use_script("true")
    holon("agent", "stop")
    holon.tool("WaitFor", wake="operator_input", reason="Which?")
    assert len(heard()) == 1
    [segment], [item] = holon.agent().glob("state/journal/*.jsonl"), holon.agent().glob("work-items/*.toml")
    kept = [entry | {"more": False} for entry in holon.journal() if entry["type"] != "raised"]
    kept = [{key: value for key, value in entry.items() if key != "crc"} for entry in kept]
    segment.write_text("".join(f"{json.dumps(entry | {'seq': seq})}\n" for seq, entry in enumerate(kept, 1)))
    os.utime(item, (0, item.stat().st_mtime - 7200))
    holon("prompt", "--external", "Something else")
    assert (len(holon.journal("raised")), len(heard()), "asked 2h" in holon("status")) == (1, 1, True)
