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
