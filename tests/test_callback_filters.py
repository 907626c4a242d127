"""Callbacks that filter by event and by check, and callbacks for Slack."""

import hashlib
import hmac
import http.client
import json
import re
import time
from itertools import count, takewhile

import pytest
from support.http import send
from support.model import call, say
from support.rig import Rig
from support.shell import is_alive, kill, until
from support.sweeps import stride

from holon.work.callback_checks import MOST_AT_ONCE
from holon.work.checks import MOST_TRIES

WAIT = call("WaitFor", wake="external", resource="ci:run-1", reason="CI")
DONE = call("CompleteWorkItem", summary="Done.")
STRIDE = stride(29)


@pytest.fixture
def create(holon):
    """Makes callbacks for an agent that is a script, under a running daemon."""
    holon.use_script("")
    holon.start_daemon()
    return lambda *options: holon("callback", "create", *options)


def listed(holon):
    return holon.json("callback", "list")[0]


def await_verdicts(holon, number):
    until(lambda: len(holon.journal("callback_checked")) == number, f"{number} verdicts")
    holon.rest()


def held_bodies(holon):
    return list(holon.agent().glob("state/callbacks/held/*"))


def waiting_item(holon, model, *later, **arguments):
    """An item that waits for a callback of the model's, and that callback's URL."""
    model.script(call("CreateCallback", summary="CI", **arguments), WAIT, *later)
    holon.start_daemon()
    item = holon("work-item", "create", "Job")
    until(lambda: holon.journal("turn_ended"))
    return item, model.requests[1].latest("callback_url")


def test_only_a_call_that_passes_both_filters_costs_a_request_or_ends_the_wait(holon, model):
    item, url = waiting_item(holon, model, DONE, events=["pull_request.closed"], check="grep -o 'merged-[0-9]*'")
    for event, action, state in [
        ("ping", "closed", "merged-1"),
        ("issues", "closed", "merged-2"),
        ("pull_request", "opened", "merged-3"),
        ("pull_request", "closed", "rejected"),
    ]:
        assert send(url, {"action": action, "state": state}, {"X-GitHub-Event": event}).status == 202
    await_verdicts(holon, 1)
    assert (len(model.requests), "wait" in holon.item(item), holon.messages("callback")) == (2, True, [])
    shown = holon.run("callback", "list")
    assert len(shown.stdout.split("\t")) == 6
    assert all(text in shown.stderr for text in ("pull_request.closed", "grep -o", "4 of 4"))

    send(url, {"action": "closed", "state": "merged-5"}, {"X-GitHub-Event": "pull_request"})
    holon("work-item", "wait", item)
    assert "Its check printed:\nmerged-5\nEvent: pull_request\nBody:" in model.requests[2].news
    assert [listed(holon)[key] for key in ("call_count", "filtered_count", "check_set_by")] == [5, 4, "agent"]
    assert held_bodies(holon) == []


@pytest.mark.parametrize("mode", ["enqueue_message", "wake_only"])
def test_githubs_ping_wakes_nobody(holon, create, mode):
    url = create("--mode", mode)
    assert send(url, {"zen": "Z"}, {"X-GitHub-Event": "ping"}).status == 202
    holon.rest()
    assert holon.turns() == holon.messages("callback") == []
    send(url, "ping", {"X-GitHub-Event": "push"})
    until(holon.turns)


@pytest.mark.parametrize("size", [0, 20_000_000])
def test_a_check_reads_the_whole_body_and_wake_only_keeps_none_of_it(holon, create, size):
    body = b"\xff\0private" * (size // 10)
    assert send(create("--mode", "wake_only", "--check", "sha256sum"), body).status == 202
    await_verdicts(holon, 1)
    [message] = holon.messages("callback")
    assert hashlib.sha256(body).hexdigest() in message
    assert not any(b"private" in data for data in holon.files().values() if data)


def test_a_failing_check_is_reported_once_and_loses_nothing(holon, create):
    holon.write("hooks/on-failure", '#!/bin/sh\ncat >> "$HOLON_HOME/failures"\n').chmod(0o755)
    url = create("--check", 'read -r status word; echo "bad $word" >&2; exit $status')
    for body in ("2 a", "127 b", "1 c", "3 d"):
        send(url, body)
    await_verdicts(holon, 4)
    assert [text[-1] for text in holon.messages("callback")] == ["a", "b", "d"]
    assert "since its check failed, exit status 2" in holon.messages("callback")[0]
    until(lambda: len(holon.journal("task_ended")) == len(holon.journal("task_started")))
    assert sorted(re.findall(r"bad (\w)", (holon.home / "failures").read_text())) == ["a", "d"]
    assert "bad d" in listed(holon)["check_failure"] and "bad a" in holon("daemon", "logs")


def test_a_slow_check_holds_neither_the_sender_nor_a_runner_and_a_flood_is_bounded(holon, create, latch):
    holon.configure("limits.pending_messages = 5")
    url = create("--events", "push", "--check", latch.command)
    statuses = [send(url, f"<{name}>", {"X-Event": "push", "webhook-id": name}).status for name in "abcdefa"]
    assert statuses == [202] * 5 + [429, 202]
    assert send(url, "unwanted").status == 202
    latch.wait_for_start()
    holon.rest()
    assert (len(latch.pids), len(held_bodies(holon)), listed(holon)["unchecked_count"]) == (1, 5, 5)
    assert send(create(), "<other>").status == 202
    latch.release()
    await_verdicts(holon, 5)
    assert re.findall(r"<(\w+)>", "".join(holon.messages("callback"))) == ["other", *"abcde"]


def test_many_callbacks_start_only_a_few_checks_at_once(holon, create, latch):
    for _ in range(MOST_AT_ONCE + 2):
        send(create("--check", latch.command))
    until(lambda: len(latch.pids) >= MOST_AT_ONCE)
    holon.rest()
    assert len(holon.journal("task_started")) == MOST_AT_ONCE
    latch.release()
    await_verdicts(holon, MOST_AT_ONCE + 2)


@pytest.mark.long
def test_kills_lose_double_and_reorder_nothing(holon, create, latch):
    def post(number):
        try:
            return send(url, f"<{number}>", {"webhook-id": str(number)}).status == 202
        except (OSError, http.client.HTTPException):
            return False

    url = create("--check", f"{latch.command}; grep -q '[02468]>'")
    assert all(map(post, range(10)))
    latch.wait_for_start()
    kill(holon.start_daemon())
    kill(holon.keeper(holon.journal("task_started")[0]["id"]))
    holon.start_daemon()
    until(lambda: len(latch.pids) == 2)
    latch.release()
    for number in range(5, 20):
        until(lambda number=number: post(number))
    await_verdicts(holon, 20)
    told = "".join(message["text"] for turn in holon.turns() for message in turn["messages"])
    assert list(map(int, re.findall(r"<(\d+)>", told))) == list(range(0, 20, 2))


@pytest.mark.sweep
@pytest.mark.long
@pytest.mark.parametrize("fault", ["kill before", "kill after", "power after", "ENOSPC"])
def test_held_deliveries_end_the_same_whichever_write_fails(model, fault):
    def play(number):
        with Rig(model) as rig:
            assert rig.holon("callback", "create", "--check", "grep -q yes")
            url = re.search(r"http\S+hcb_\w+", rig.printed)[0]
            rig.strike_in(number, fault)
            for body in ("yes-1", "no-2", "yes-3"):
                assert any(rig.post(url, body, body) for _ in range(2)), rig.printed
            for _ in range(5):
                rig.settle()
                rig.await_keepers()
            assert [text.partition("\n")[2] for text in rig.messages("callback")] == ["Body:\nyes-1", "Body:\nyes-3"]
            return bool(rig.strikes)

    model.otherwise = lambda request: say("Seen.")
    assert sum(takewhile(bool, map(play, count(len(fault) % STRIDE + 1, STRIDE)))) >= 3


def test_a_check_that_is_interrupted_every_time_has_failed(holon, create, latch):
    send(create("--check", latch.command), "kept")
    for number in range(MOST_TRIES):
        until(lambda number=number: len(latch.pids) > number)
        kill(holon.keeper(holon.journal("task_started")[number]["id"]))
        holon("wake")
    await_verdicts(holon, 1)
    [message] = holon.messages("callback")
    assert "its check interrupted" in message and message.endswith("kept")


def test_calls_are_held_while_the_agent_is_stopped_or_its_settings_are_broken(holon, create):
    url = create("--check", "grep -q yes")
    holon("agent", "stop")
    send(url, "no")
    holon.rest()
    holon.write("agents/main/agent.toml", "command = [")
    holon.run("agent", "start", status=None)
    send(url, "yes")
    holon.rest()
    assert holon.journal("task_started") == holon.messages("callback") == []
    holon.use_script("")
    await_verdicts(holon, 2)
    assert len(holon.messages("callback")) == 1


def test_cancelling_ends_the_check_and_discards_what_it_has_not_read(holon, create, latch):
    url = create("--check", latch.command)
    send(url), send(url)
    check = latch.wait_for_start()
    holon("callback", "cancel", listed(holon)["id"])
    until(lambda: not is_alive(check) and not held_bodies(holon))
    holon.rest()
    assert (holon.messages("callback"), len(latch.pids)) == ([], 1)


@pytest.mark.parametrize(("status", "news"), [(0, "in time"), (1, "is expired")])
def test_a_call_that_came_before_the_expiry_is_still_checked(holon, model, latch, clock, status, news):
    item, url = waiting_item(holon, model, DONE, check=f"{latch.command}; exit {status}", expires_after_ms=3_600_000)
    send(url, "in time")
    latch.wait_for_start()
    holon.rest()
    holon("daemon", "stop")
    clock.wake(hours=2)
    assert "wait" in holon.item(item)
    latch.release()
    until(lambda: not holon.keeper(holon.journal("task_started")[0]["id"]))
    clock.wake()
    assert news in model.requests[2].news


def test_the_agent_cannot_set_a_denied_check_but_the_operator_can(holon):
    holon.write("agents/main/agent.toml", 'permissions.deny = ["grep *"]')
    assert "forbids" in holon.tool("CreateCallback", summary="S", check="cat | grep x", status=1)["error"]
    as_agent = holon.run("callback", "create", "--check", "grep x", env={"HOLON_CALLER": "main"}, status=1)
    assert "forbids" in as_agent.stderr
    assert "empty" in holon.run("callback", "create", "--check", " ", status=None).stderr
    assert holon.json("callback", "list") == []
    holon("callback", "create", "--check", "grep x")
    assert "approval" not in holon.tool("CreateCallback", summary="S", check="cat")


def test_a_check_that_is_forbidden_later_does_not_run(holon, create):
    url = holon.tool("CreateCallback", summary="S", check="touch ran")["callback_url"]
    holon.write("agents/main/agent.toml", 'command = ["./run"]\npermissions.deny = ["touch *"]')
    send(url, "kept")
    await_verdicts(holon, 1)
    assert "cannot start" in holon.messages("callback")[0] and not list(holon.home.rglob("ran"))


@pytest.mark.parametrize("verdict", ["approve", "deny"])
def test_one_answer_settles_a_check_that_needs_approval(holon, model, verdict):
    holon.write("agents/main/agent.toml", 'permissions.ask = ["tee *"]')
    _, url = waiting_item(holon, model, DONE, check="tee -a read | grep -q yes")
    assert "asked to approve" in model.requests[1].latest("approval")
    send(url, "no,"), send(url, "yes")
    [asked] = until(lambda: holon.journal("task_started"))
    holon.rest()
    assert not (read := holon.agent() / "workspace/read").exists()
    holon(verdict, asked["id"])
    until(lambda: holon.journal("briefed"))
    if verdict == "approve":
        assert (read.read_text(), len(holon.messages("callback"))) == ("no,yes", 1)
    else:
        assert (read.exists(), listed(holon)["status"], send(url).status) == (False, "cancelled", 404)
        assert "therefore cancelled" in model.requests[2].news and holon.messages("callback") == []


def test_the_agents_check_runs_in_its_items_worktree(holon, model):
    holon.sh("git init -q; git commit -q --allow-empty -m First")
    holon.write("agents/main/agent.toml", f'workspace = "{holon.cwd}"\nworkspace_mode = "worktree"')
    model.script(call("CreateWorkItem", objective="Job"), call("CreateCallback", summary="CI", check="pwd"), WAIT, DONE)
    holon.start_daemon()
    holon("prompt", "Go")
    until(lambda: holon.journal("turn_ended"))
    send(model.requests[2].latest("callback_url"))
    assert f"Its check printed:\n{holon.agent()}/worktrees/" in until(lambda: holon.messages("callback"))[0]
    holon.rest()


def test_the_agents_check_gets_the_body_behind_exec_prefix(holon):
    holon.write("agents/main/agent.toml", f'exec_prefix = ["env"]\nexec_workdir = "{holon.cwd}"')
    holon.start_daemon()
    body = bytes(range(256)) * 100
    send(holon.tool("CreateCallback", summary="S", check="pwd; sha256sum")["callback_url"], body)
    assert f"{holon.cwd}\n{hashlib.sha256(body).hexdigest()}" in until(lambda: holon.messages("callback"))[0]


def test_a_standing_callback_outlives_its_item(holon, model):
    made = call("CreateCallback", summary="Deploys", standing=True, events="deploy, rollback", check="grep -q prod")
    model.script(made, DONE, say("Seen."))
    holon.start_daemon()
    holon("work-item", "wait", holon("work-item", "create", "Watch deploys"))
    assert send(model.requests[1].latest("callback_url"), "to prod", {"X-Event": "rollback"}).status == 202
    until(lambda: len(model.requests) == 3)
    assert "to prod" in model.requests[2].news


def test_slack_is_answered_as_it_expects(holon, create):
    def from_slack(envelope, secret=b"key", age=0):
        body, timestamp = json.dumps(envelope), str(int(time.time()) - age)
        signature = hmac.digest(secret, f"v0:{timestamp}:{body}".encode(), "sha256").hex()
        return send(url, body, {"X-Slack-Request-Timestamp": timestamp, "X-Slack-Signature": f"v0={signature}"})[:2]

    def event(name, kind="app_mention"):
        return {"type": "event_callback", "event_id": name, "event": {"type": kind}}

    holon.write("secrets.env", "SLACK=key\n")
    url = create("--signature", "slack", "--secret-env", "SLACK", "--events", "app_mention")
    verification = {"type": "url_verification", "challenge": "abc"}
    assert from_slack(verification) == (200, {"challenge": "abc"})
    assert from_slack(verification, secret=b"other")[0] == from_slack(event("Ev0"), age=400)[0] == 401
    assert from_slack(event("Ev1", "reaction_added"))[0] == 200
    assert holon.messages("callback") == []
    answers = [from_slack(event(name), age=age) for name, age in (("Ev2", 60), ("Ev2", 0), ("Ev3", 0))]
    assert answers == [(200, {"accepted": True, "duplicate": repeat}) for repeat in (False, True, False)]
    assert len(holon.messages("callback")) == 2
