"""Servers that misbehave, and limits."""

import threading
from datetime import datetime, timedelta

import pytest
from support.model import Raw, Refusal, Reply, call, say
from support.wire import chat_chunk

from holon.runtime import parking


def fragment(command=None, **keys):
    function = {"name": "ExecCommand", "arguments": f'{{"cmd": "echo {command} >> runs"}}'}
    return chat_chunk({"tool_calls": [{"function": function} | keys]})


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(parking, "QUICK_RETRIES", (0.01, 0.01, 0.01))


@pytest.mark.parametrize(
    "chunks",
    [
        [fragment("a", index=0), fragment("b", index=1)],
        [fragment("a", index=0, id="x"), fragment("b", index=0, id="y")],
        [fragment("a", index=0), fragment("b", index=0)],
        [fragment("a"), fragment("b")],
        [fragment("a", index=0, id="same"), fragment("b", index=1, id="same")],
        [fragment("a", index=0, id="functions.ExecCommand:0"), fragment("b", index=1, id="")],
        [
            fragment(index=0, function={"name": "ExecCommand", "arguments": {"cmd": "echo a >> runs"}}),
            fragment("b", index=1),
        ],
    ],
    ids=["no ids", "one index", "one index, no ids", "no index", "one id", "odd ids", "arguments as an object"],
)
def test_each_call_runs_once_however_it_is_streamed(holon, model, chunks):
    model.script(Raw([*chunks, chat_chunk({}, "stop")]), say("Done."))
    holon("run", "Go")
    assert (holon.cwd / "runs").read_text() == "a\nb\n"


def test_signatures_on_chat_calls_are_sent_back(holon, model):
    signature = {"google": {"thought_signature": "sig"}}
    details = [{"type": "reasoning.text", "index": 0, "text": text} for text in ("one ", "two")]
    details.append({"type": "reasoning.text", "index": 0, "signature": "sealed"})
    chunks = [chat_chunk({"reasoning_details": [detail]}) for detail in details]
    model.script(Raw([*chunks, fragment("a", index=0, extra_content=signature), chat_chunk({}, "stop")]), say("Done."))
    holon("run", "Go")
    sent = model.requests[1].body["messages"][2]
    assert sent["tool_calls"][0]["extra_content"] == signature
    assert sent["reasoning_details"] == [
        {"type": "reasoning.text", "index": 0, "text": "one two", "signature": "sealed"}
    ]


def test_nothing_runs_from_a_reply_that_was_cut_off(holon, model, api):
    calls = [("ExecCommand", {"cmd": "touch ran"}), ("ExecCommand", '{"cmd": "touch ra')]
    model.script(Reply(calls=calls, cut_off=True), say("Shorter."))
    holon("run", "Go")
    assert ["cut off" in result["error"] for result in model.requests[1].results] == [True, True]
    assert list(holon.cwd.iterdir()) == []


def test_bad_calls_and_empty_replies_leave_a_valid_history(holon, model, api):
    calls = [
        ("No Such.Tool", {}),
        ("ExecCommand", "{oops"),
        ("ExecCommand", {"colour": "ls"}),
        ("ReadFile", {"path": "\ud800"}),
    ]
    model.script(Reply(calls=calls), say(""), say("Sorry."), say("Fine."))
    assert holon("run", "Go") == "Sorry."
    assert holon("run", "Again") == "Fine."
    errors = [result["error"] for result in model.requests[2].results]
    for error, expected in zip(
        errors, ["no tool", "not a JSON object", "unknown key 'colour'", "No such file"], strict=True
    ):
        assert expected in error


@pytest.mark.parametrize(
    "failure",
    [
        Refusal(500),
        Raw([{"error": {"message": "overloaded"}}]),
        Raw([chat_chunk({"content": "Half a rep"})]),
        Raw(["<html>"]),
    ],
    ids=["500", "error inside 200", "broken off", "not JSON"],
)
def test_a_failing_server_parks_with_one_alert_and_the_work_goes_on_later(holon, model, clock, impatient, failure):
    model.otherwise = failure
    holon("prompt", "Keep me")
    clock.wake()
    assert (holon.state(), len(model.requests)) == ("parked", 4)
    clock.wake(hours=1)
    assert len(model.requests) == 5
    assert holon("tail").count("\tparked\t") == 1
    assert holon.journal("turn_ended") == []

    model.otherwise = say("Back.")
    clock.wake(hours=1)
    assert model.requests[-1].told.count("Keep me") == 1
    assert holon.state() == "idle"


def test_keep_alives_without_content_time_out(holon, model):
    def half_a_reply():
        yield chat_chunk({"content": "Half"})
        while len(model.requests) < 2:
            yield from (b": keep-alive\n\n", chat_chunk({}))
            threading.Event().wait(0.02)

    holon.use_model(model, provider='stall_timeout = "1s"')
    model.script(Raw(half_a_reply()))
    model.otherwise = say("Whole.")
    assert holon("run", "Go") == "Whole."
    assert "no content for 1 s" in holon.journal("paused")[0]["reason"]


def test_a_long_retry_after_is_a_stored_wait(holon, model, clock):
    model.script(Refusal(429, "slow down", {"Retry-After": "1800"}), say("Now."))
    holon("prompt", "Go")
    holon("tick")
    [paused] = holon.journal("paused")
    assert datetime.fromisoformat(paused["retry_at"]) - datetime.fromisoformat(paused["at"]) == timedelta(minutes=30)
    assert (holon.state(), holon.runner()) == ("sleeping", None)
    clock.wake(minutes=25)
    assert len(model.requests) == 1
    clock.wake(minutes=5)
    assert holon.state() == "idle"


def test_a_turn_parks_at_its_step_limit(holon, model):
    holon.write("agents/main/agent.toml", "limits.steps_per_turn = 3\n")
    model.otherwise = call("ListTasks")
    assert "steps_per_turn" in holon.run("run", "Loop", status=1).stderr
    assert len(model.requests) == 3
    holon("agent", "start")
    holon("wake", "main")
    holon.rest()
    assert len(model.requests) == 6


@pytest.mark.parametrize("usage", [(900, 200, 0), ()], ids=["reported", "not reported"])
def test_the_daily_token_limit_holds_until_midnight(holon, model, clock, usage):
    holon.use_model(model, top="limits.tokens_per_day = 1000")
    model.script(Reply(calls=[("ListTasks", {})], usage=usage), say("Done."))
    holon("prompt", "Go")
    clock.set(datetime.fromisoformat("2100-01-01T12:00Z"))
    clock.wake()
    clock.wake(hours=11)
    assert len(model.requests) == 1
    assert "tokens_per_day" in holon("agent", "status")
    clock.wake(hours=1)
    assert len(model.requests) == 2


def test_the_first_request_is_small(holon, model):
    model.script(say("Hi."))
    holon("run", "Hi")
    assert int(model.requests[0].headers["content-length"]) < 14_000
