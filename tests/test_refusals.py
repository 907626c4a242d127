"""No reply or error wedges an agent."""

import itertools
import json
from datetime import datetime, timedelta

import pytest
from support.model import Gate, Raw, Refusal, call, say
from support.shell import until
from support.wire import chat_chunk

from holon.providers import transport
from holon.runtime import parking

REFUSALS = {
    "openai-chat": Raw([chat_chunk({}, "content_filter")]),
    "anthropic": Raw(
        [{"type": "message_delta", "delta": {"stop_reason": "refusal", "stop_details": {"category": "cyber"}}}]
    ),
    "openai-responses": Raw(
        [{"type": "response.failed", "response": {"error": {"code": "cyber_policy", "message": "No."}}}]
    ),
}


def unless_it_holds(poison, failure, reply=None):
    return lambda request: failure if poison in json.dumps(request.body) else reply or say("Fine.")


def test_a_declined_prompt_is_shown_and_never_sent_again(holon, model, api):
    holon.write("hooks/on-failure", f"#!/bin/sh\ncat >> {holon.cwd}/told\n").chmod(0o755)
    model.otherwise = unless_it_holds("forbidden", REFUSALS[api])
    holon("prompt", "--wait", "My name is Ada.")
    complaint = holon.run("prompt", "--wait", "Do the forbidden thing", status=1).stderr
    assert "put it another way" in complaint and "key" not in complaint
    assert holon("prompt", "--wait", "Hello") == "Fine." and "Ada" in model.requests[-1].told
    assert (len(model.requests), holon.journal("parked")) == (3, [])
    until(lambda: (holon.cwd / "told").exists() and "put it another way" in (holon.cwd / "told").read_text())


def test_an_item_that_meets_a_refusal_asks_and_goes_on_without_the_cause(holon, model):
    (holon.cwd / "page").write_text("forbidden")
    model.script(call("ReadFile", path=str(holon.cwd / "page")))
    model.otherwise = unless_it_holds("forbidden", REFUSALS["openai-chat"], call("CompleteWorkItem", summary="Done."))
    holon("work-item", "wait", item := holon("work-item", "create", "Job"), status=1)
    assert "declined the request" in holon("status") and holon.state() == "waiting_on_you"
    holon("answer", item, "Leave that page out.")
    assert "Done." in holon("work-item", "wait", item)


def test_a_cause_further_back_goes_with_the_third_refusal(holon, model):
    model.script(say("Something forbidden."))
    model.otherwise = unless_it_holds("forbidden", REFUSALS["openai-chat"])
    printed = [holon.run("run", "Hello", status=status).stderr for status in (0, 1, 1, 1, 0)]
    assert ["begun afresh" in text for text in printed] == [False, False, False, True, False]


@pytest.mark.parametrize("spare_declines", [False, True])
def test_a_fallback_may_answer_what_the_model_declines(holon, model, spare_declines):
    holon.use_model(model, top='fallback = ["local/spare"]')
    model.script(REFUSALS["openai-chat"], REFUSALS["openai-chat"] if spare_declines else say("Gladly."), say("Hi."))
    holon("run", "Go", status=int(spare_declines))
    holon("run", "Hello")
    assert [request.body["model"] for request in model.requests][:2] == ["scripted", "spare"]
    assert not spare_declines or model.requests[2].body["model"] == "scripted"


def test_reasoning_that_is_rejected_is_left_out(holon, model, api):
    model.script(say("One.", reasoning="sealed") + call("ListTasks"))
    model.otherwise = unless_it_holds("sealed", Refusal(400, "No good.", details={"code": "invalid_encrypted_content"}))
    assert holon("run", "Go").endswith("Fine.") and holon("run", "Again") == "Fine."
    assert len(model.requests) == 4 and model.requests[-1].results == [{"tasks": []}]
    assert "asking again without earlier reasoning" in holon("tail")


@pytest.mark.parametrize(("poison", "requests"), [("call_1", 3), ("tail-of-page", 4)], ids=["its form", "its text"])
def test_a_rejected_history_is_retold(holon, model, api, poison, requests):
    (holon.cwd / "page").write_text("word " * 500 + "tail-of-page")
    model.script(call("ReadFile", path="page"))
    model.otherwise = unless_it_holds(poison, Refusal(400, "Request contains an invalid argument."))
    assert (holon("run", "Read the page"), len(model.requests)) == ("Fine.", requests)
    assert 'trust="operator"' in model.requests[-1].told and "word word" in model.requests[-1].told
    assert (holon("run", "Again"), len(model.requests)) == ("Fine.", requests + 1)


def test_a_fault_in_the_settings_costs_no_history(holon, model):
    model.script(call("ListTasks"), say("One."))
    holon("run", "Go")
    model.otherwise = Refusal(400, "Bad request.")
    assert "holon agent reset main" in holon.run("prompt", "--wait", "Again", status=1).stderr
    model.otherwise = say("Two.")
    holon("agent", "start")
    holon("prompt", "--wait", "And now?")
    assert model.requests[-1].results == [{"tasks": []}]


@pytest.mark.parametrize(
    ("api_name", "setting", "sent", "complaint", "instead"),
    [
        ("openai-responses", "", "reasoning.encrypted", "Encrypted content is not supported with this model.", ""),
        ("openai-responses", "", "prompt_cache_key", "Unrecognized request argument supplied: prompt_cache_key", ""),
        (
            "anthropic",
            'reasoning_effort = "low"',
            "adaptive",
            "adaptive thinking is not supported here",
            "budget_tokens",
        ),
        (
            "openai-chat",
            "max_output_tokens = 99",
            '"max_tokens"',
            "Use 'max_completion_tokens' instead.",
            "max_completion",
        ),
    ],
)
def test_a_field_that_a_server_refuses_is_put_another_way(holon, model, api_name, setting, sent, complaint, instead):
    holon.use_model(model, api_name, provider=setting)
    model.otherwise = unless_it_holds(sent, Refusal(400, complaint))
    assert [holon("run", "Go"), holon("run", "Again"), len(model.requests)] == ["Fine.", "Fine.", 3]
    assert instead in json.dumps(model.requests[-1].body)


@pytest.mark.parametrize("trouble", ["none", "parked", "in a request", "broken settings", "stopped"])
def test_reset_always_works_and_keeps_the_rest(holon, model, trouble):
    model.script(say("Noted."))
    holon("run", "An old secret")
    holon.write("agents/main/memory/MEMORY.md", "A note.")
    holon("timer", "create", "--summary", "A timer", "--every", "1d")
    gate = Gate(say("Late."))
    if trouble == "parked":
        model.script(Refusal(401))
        holon("prompt", "--wait", "Another secret", status=1)
    elif trouble == "in a request":
        model.script(gate)
        waiting = holon.spawn("run", "Another secret")
        assert gate.reached.wait(60)
    elif trouble == "broken settings":
        holon.write("config.toml", "model = [")
    elif trouble == "stopped":
        holon("agent", "stop")
    assert holon.json("agent", "reset")["aborted"] == (trouble in ("parked", "in a request"))
    if trouble == "in a request":
        assert waiting.wait(60) == 1
        gate.opened.set()
    if trouble == "stopped":
        assert holon.state() == "stopped"
        holon("agent", "start")
    holon.use_model(model)
    model.script(say("Hello."))
    assert holon("run", "Hi") == "Hello."
    assert [words in model.requests[-1].told for words in ("secret", "A note.", "A timer")] == [False, True, True]


def test_an_item_goes_on_after_a_reset(holon, model):
    model.script(call("ListTasks"), Refusal(401), call("CompleteWorkItem", summary="Done."))
    holon("work-item", "wait", item := holon("work-item", "create", "Job"), status=1)
    holon("agent", "reset")
    assert "Done." in holon("work-item", "wait", item) and model.requests[-1].results == []


@pytest.mark.parametrize(
    "failure",
    [
        Refusal(429, headers={"retry-after-ms": "90000", "Retry-After": "1"}),
        Refusal(429, details={"details": [{"retryDelay": "90s"}]}),
        Refusal(503, headers={"Retry-After": "90.0"}),
    ],
)
def test_it_waits_as_long_as_it_is_told(holon, model, clock, failure):
    model.script(failure)
    holon("prompt", "Go")
    clock.wake()
    [paused] = holon.journal("paused")
    assert datetime.fromisoformat(paused["retry_at"]) - datetime.fromisoformat(paused["at"]) == timedelta(seconds=90)


def test_a_cap_on_spending_is_told_and_waited_out(holon, model, clock):
    cap = "You have reached your specified API usage limits. You will regain access on 2100-02-01 at 00:00 UTC."
    model.script(Refusal(400, cap), say("Back."))
    holon("prompt", "Go")
    for day, requests in (("01-01", 1), ("01-31", 1), ("02-01", 2)):
        clock.set(datetime.fromisoformat(f"2100-{day}T00:01Z"))
        clock.wake()
        assert len(model.requests) == requests
    assert "it goes on at 2100-02-01" in holon("tail")


def test_a_summary_is_asked_for_again_before_a_digest_takes_its_place(holon, model, clock, monkeypatch):
    monkeypatch.setattr(parking, "QUICK_RETRIES", (0.01, 0.01, 0.01))
    holon.use_model(model, provider="context_tokens = 12000")
    summaries = iter([Refusal(529), *[say("A fine summary.")] * 9])
    steps = iter([*(call("WriteFile", path=f"f{number}", content="word " * 900) for number in range(6)), say("Done.")])
    model.otherwise = lambda request: next(summaries if request.is_for_a_summary else steps)
    holon("prompt", "Go")
    clock.wake()
    assert "A fine summary." in holon.journal("compacted")[0]["text"]


def test_a_stream_without_end_is_cut_off_and_counted(holon, model, clock, monkeypatch):
    monkeypatch.setattr(transport, "LARGEST_REPLY", 2**20)
    model.script(Raw(itertools.repeat(chat_chunk({"content": "again " * 100}))), say("Short."))
    holon("prompt", "Go")
    clock.wake()
    assert "no end after 1 MiB" in model.requests[1].news and "again again" not in str(model.requests[1].body)
    assert holon.json("usage")[0]["output_tokens"] > 10_000


def test_what_is_not_the_answer_is_not_delivered(holon, model, api):
    model.script(say('<tool_call>{"name": "ListTasks"}</tool_call>'), say("<think>Three and four.</think>Seven."))
    assert holon("run", "Add") == "Seven."
    assert "a tool call written out as text" in model.requests[1].news


def test_the_forms_that_a_chat_stream_takes(holon, model):
    parts = [{"type": "thinking", "thinking": [{"type": "text", "text": "Hm"}]}, {"type": "text", "text": "Seven."}]
    counts = {"prompt_tokens": 4000, "completion_tokens": 2, "total_tokens": 4090, "prompt_cache_hit_tokens": 3000}
    model.script(Raw([chat_chunk({"content": parts}), {"choices": [], "usage": counts}, "[DONE]"]))
    assert holon("run", "Add") == "Seven."
    assert [holon.journal("reply")[0]["usage"][key] for key in ("input", "output", "cached")] == [4000, 90, 3000]


def test_a_refusal_is_charged_for(holon, model):
    holon.use_hosted(model, "deepseek/deepseek-flash", "limits.cost_per_day = 0.01")
    usage = {"prompt_tokens": 100_000, "completion_tokens": 9}
    model.script(Raw([chat_chunk({}, "content_filter") | {"usage": usage}]))
    holon("run", "Go", status=1)
    assert "cost_per_day" in holon.run("run", "Again", status=1).stderr
    assert holon.json("usage")[0]["input_tokens"] == 100_000


def test_a_declined_item_or_timer_is_named_and_spoils_no_other_turn(holon, model, clock):
    model.otherwise = unless_it_holds("forbidden", REFUSALS["openai-chat"])
    holon("run", "The codename is Zebra.")
    item = holon("work-item", "create", "A job with a long name that is forbidden")
    assert f"work-item cancel --agent main {item}" in holon.run("work-item", "wait", item, status=1).stderr
    name = holon("timer", "create", "--summary", "A look with a long name that is forbidden", "--every", "15m")
    until(lambda: not holon.runner())
    for _ in range(4):
        clock.wake(minutes=15)
    assert f"reword timer {name}" in holon("status")
    assert holon("run", "Hello") == "Fine." and "Zebra" in model.requests[-1].told


@pytest.mark.parametrize("window", [4096, 14_000], ids=["no room at all", "room after a compaction"])
def test_a_fallback_with_a_small_window_costs_neither_the_turn_nor_the_history(holon, model, clock, window):
    holon.use_model(model, top=f'fallback = ["local/small"]\nmodels."local/small".context_tokens = {window}')
    model.script(call("WriteFile", path="f", content="word " * 8000), Refusal(529), say("Done."))
    holon("prompt", "Go")
    clock.wake()
    clock.wake(minutes=2)
    assert (holon.journal("turn_ended")[0]["reply"], holon.journal("compacted")) == ("Done.", [])


def test_no_credit_for_a_summary_leaves_the_history_whole(holon, model):
    holon.use_model(model, provider="context_tokens = 12000")
    step = call("WriteFile", path="f", content="word " * 1500)
    model.otherwise = lambda request: Refusal(402) if request.is_for_a_summary else step
    assert "credit" in holon.run("prompt", "--wait", "Go", status=1).stderr and holon.journal("compacted") == []


def test_an_empty_reply_for_want_of_room_is_an_overflow(holon, model):
    model.script(call("WriteFile", path="f", content="word " * 8000))
    model.script(Raw([chat_chunk({}, "model_context_window_exceeded")]), say("Done."))
    assert holon("run", "Go") == "Done." and holon.journal("overflowed")
