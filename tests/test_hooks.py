import json

from support.model import Refusal, call, say
from support.shell import kill, until


def hook(holon, path, script):
    holon.write(path, f"#!/bin/sh\n{script}\n").chmod(0o755)


def events(holon):
    path = holon.home / "events"
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def test_each_event_reaches_its_hook_as_json(holon, model):
    for place, name in (("agents/main/", "brief"), ("agents/main/", "question"), ("", "reply"), ("", "failure")):
        hook(holon, f"{place}hooks/on-{name}", 'cat >> "$HOLON_HOME/events"')
    holon.write("agents/main/agent.toml", 'permissions.ask = ["true"]')
    hostile = "$(touch ~/spliced) '\"; touch ~/spliced"
    model.script(
        say("Not for notifications.") + call("WaitFor", wake="operator_input", reason=hostile, delivery="silent"),
        call("ExecCommand", cmd="true"),
        say("All over.") + call("CompleteWorkItem", summary="Done."),
        Refusal(401),
    )
    item = holon("work-item", "create", "Job")
    holon("work-item", "wait", item, status=3)
    holon("prompt", "--wait", "Yes", status=3)
    holon("approve", until(lambda: [event["approval_id"] for event in events(holon) if event["approval_id"]])[0])
    holon("work-item", "wait", item)
    holon("prompt", "--wait", "Again", status=1)
    until(lambda: len(events(holon)) == 5)
    question, approval, brief, reply, failure = sorted(events(holon), key=lambda event: int(event["id"].split("-")[1]))
    assert question | {"id": ""} == {
        "id": "",
        "event": "question",
        "agent": "main",
        "work_item_id": item,
        "approval_id": None,
        "text": hostile,
        "outcome": None,
        "verified": None,
        "followed": False,
    }
    assert (approval["event"], brief["event"], reply["text"], "401" in failure["text"]) == (
        "question",
        "brief",
        "All over.",
        True,
    )
    assert not (holon.home.parent / "spliced").exists()


def test_a_hook_holds_nobody_up_and_is_run_again_after_a_crash(holon, latch):
    holon.use_script("echo Hello.")
    hook(holon, "hooks/on-reply", f'{latch.command}; cat >> "$HOLON_HOME/events"')
    assert holon("prompt", "--wait", "Hi") == "Hello."
    latch.wait_for_start()
    holon.rest()
    kill(holon.keeper(holon.journal("task_started")[-1]["id"]))
    holon("tick")
    until(lambda: len(latch.pids) == 2)
    latch.release()
    assert until(lambda: events(holon))[0]["text"] == "Hello."


def test_a_hook_has_a_time_limit_and_hears_of_broken_settings(holon):
    holon.configure("limits.hook_seconds = 1")
    holon.use_script("echo Hello.")
    hook(holon, "hooks/on-reply", "sleep 600")
    hook(holon, "hooks/on-failure", 'cat >> "$HOLON_HOME/events"')
    holon.start_daemon()
    holon("prompt", "Hi")
    until(lambda: "timed out" in holon("daemon", "logs"))
    holon.write("agents/main/agent.toml", "comand = 1")
    holon("prompt", "Hi")
    assert "did you mean 'command'?" in until(lambda: events(holon))[0]["text"]


def await_runs(holon, clock, **later):
    """One wake at a later time, and then until no hook is running."""
    clock.wake(**later)
    until(lambda: clock.wake() or len(holon.journal("hook_ended")) == len(holon.journal("hook_started")))


def test_a_failing_hook_is_retried_in_order_and_then_a_notice(holon, model, clock):
    hook(holon, "hooks/on-reply", '[ -e up ] || { echo No route >&2; exit 1; }; cat >> "$HOLON_HOME/events"')
    hook(holon, "agents/main/hooks/on-reply", "cat >> own")
    hook(holon, "hooks/on-failure", "cat >> failures")
    for reply in ("One.", "Two."):
        model.script(say(reply))
        holon("prompt", "Go")
        await_runs(holon, clock)
    for _ in range(3):
        await_runs(holon, clock, hours=1)
    assert "on-reply keeps failing: failed, exit status 1: No route" in holon("status", "--check", status=1)
    assert [(holon.agent() / name).read_text().count("\n") for name in ("own", "failures")] == [2, 1]
    (holon.agent() / "up").touch()
    await_runs(holon, clock, hours=1)
    assert [event["text"] for event in events(holon)] == ["One.", "Two."]
    holon("status", "--check")


def test_a_hook_that_refuses_one_event_gets_the_next_and_the_loss_is_a_notice(holon, model, clock):
    hook(holon, "hooks/on-reply", 'grep Two >> "$HOLON_HOME/events"')
    for reply in ("One.", "Two."):
        model.script(say(reply))
        holon("prompt", "Go")
        await_runs(holon, clock)
    for _ in range(2):
        await_runs(holon, clock, seconds=11)
    assert [event["text"] for event in events(holon)] == ["Two."]
    await_runs(holon, clock, hours=1)
    runs = len(holon.journal("hook_started"))
    await_runs(holon, clock, days=1)
    assert len(holon.journal("hook_started")) == runs
    assert "has missed events for good" in holon("status", "--check", status=1)


def test_the_daemon_retries_a_hook_that_keeps_being_killed_with_back_off(holon):
    holon.use_script("echo Hello.")
    hook(holon, "hooks/on-reply", 'kill -9 "$PPID"')
    holon.start_daemon()
    holon("prompt", "Hi")
    until(lambda: holon("wake") or len(holon.journal("hook_ended")) == 2)
    holon.rest()
    assert [entry["failure"] for entry in holon.journal("hook_ended")] == ["it was interrupted"] * 2
    assert len(holon.journal("hook_started")) == 2


def test_a_backlog_reaches_a_mended_hook_as_a_digest(holon, clock):
    hook(holon, "hooks/on-brief", "exit 1")
    for number in range(14):
        holon("work-item", "complete", holon("work-item", "create", f"Job {number}"), "--summary", "Done.")
    await_runs(holon, clock)
    hook(holon, "hooks/on-brief", 'cat >> "$HOLON_HOME/events"')
    await_runs(holon, clock, hours=2)
    digest, newest = events(holon)
    assert digest["text"].startswith("13 events")
    assert [one["text"].split("\n")[0] for one in (*digest["digest"], newest)] == [f"# Job {n}" for n in range(14)]
