"""Limits in money with no set-up, and what servers say of their models."""

import json

import pytest
from support.model import Raw, Refusal, Reply, call, say
from support.shell import until
from support.wire import chat_chunk

from holon.core.model_choice import DEFAULT_MODELS

CLAUDE = "anthropic/claude-sonnet-5-6"


@pytest.mark.parametrize("provider", DEFAULT_MODELS)
def test_a_cost_limit_holds_for_every_default_model(holon, model, provider):
    holon.use_hosted(model, f"{provider}/{DEFAULT_MODELS[provider]}", "limits.cost_per_day = 0.01")
    model.otherwise = Reply(calls=[("ListTasks", {})], usage=(100_000, 100, 0))
    assert "cost_per_day" in holon.run("run", "Spend", status=1).stderr
    assert len(model.requests) == 1 and "Warning" not in holon("status")


def test_a_hosted_model_without_a_price_is_named_until_it_has_one(holon, model):
    holon.use_hosted(model, "deepseek/brand-new")
    holon("init")
    warning = "deepseek/brand-new has no known price"
    assert warning in holon("status") and warning in holon("agent", "status") and warning in holon("doctor")
    usage = {"prompt_tokens": 4000, "completion_tokens": 1, "cost": 0.25}
    model.script(Raw([chat_chunk({"content": "Hi."}, "stop") | {"usage": usage}]))
    holon("run", "Hi")
    assert warning not in holon("status") and holon.json("status")[0]["cost_today"] == 0.25
    holon.use_model(model)
    assert "price" not in holon("status") + holon("doctor")


def test_one_warning_comes_at_four_fifths_of_a_limit(holon, model):
    holon.use_hosted(model, CLAUDE, "limits.cost_per_home_day = 2")
    holon.write("hooks/on-failure", f"#!/bin/sh\ncat >> {holon.cwd}/told\n").chmod(0o755)
    model.script(*(say("Hi.", usage=(tokens, 0, 0)) for tokens in (750_000, 100_000, 50_000)))
    holon("agent", "create", "other")
    printed = [holon.run("prompt", "--wait", "--agent", name, "Hi").stderr for name in ("main", "main", "other")]
    assert ["85% of limits.cost_per_home_day = 2" in text for text in printed] == [False, True, False]
    told = until(lambda: (holon.cwd / "told").exists() and (holon.cwd / "told").read_text())
    assert json.loads(told)["text"].startswith("warning: 85%")
    assert (len(holon.journal("near_limit")), holon.journal("near_limit", "other")) == (1, [])


def test_a_cached_session_runs_where_an_uncached_one_parks(holon, model):
    holon.use_model(model, top="limits.tokens_per_turn = 30_000")
    for cached, status in ((9900, 0), (0, 1)):
        model.steps = [*[Reply(calls=[("ListTasks", {})], usage=(10_000, 0, cached))] * 4, say("Done.")]
        holon("run", "Go", status=status)


def test_model_list_shows_what_is_known_and_whose_word_it_is(holon, model):
    prices = 'prices."openai/mine" = { input = 1, output = 2 }\nfallback = ["deepseek/brand-new"]'
    holon.use_hosted(model, CLAUDE, prices)
    model.pages["/v1/models"] = {"data": [{"id": "claude-sonnet-5-6", "max_input_tokens": 300_000, "max_tokens": 9000}]}
    model.script(say("Hi."))
    holon("run", "Hi")
    assert model.requests[0].body["max_tokens"] == 9000
    used, spare, priced, *rest = holon.json("model", "list")
    assert (used["id"], used["in_use"], used["window"], used["price"]["input"] > 0) == (CLAUDE, True, 300_000, True)
    assert (spare["price"], priced["price_from"], {row["in_use"] for row in rest}) == (None, "config.toml", {False})
    assert holon("model", "list", "MINE") == "openai/mine\t-\t-\t-\t-\t-\t1/-/2\tconfig.toml"


@pytest.mark.parametrize(
    ("path", "page", "window"),
    [
        (
            "/v1/models",
            {"data": [{"id": "other", "max_model_len": 9}, {"id": "scripted", "max_model_len": 20_000}]},
            20_000,
        ),
        ("/v1/models", {"data": [{"id": "scripted", "meta": {"n_ctx_train": 20_000}}]}, 128_000),
        ("/props", {"default_generation_settings": {"n_ctx": 20_000}}, 20_000),
        ("/api/ps", {"models": [{"name": "scripted:latest", "context_length": 20_000}]}, 20_000),
        (
            "/api/v1/models",
            {"models": [{"key": "scripted", "loaded_instances": [{"config": {"context_length": 20_000}}]}]},
            20_000,
        ),
        *(("/v1/models", odd, 128_000) for odd in (b"<html>", [1], {"data": [7]}, {"data": 7}, Refusal(500))),
    ],
)
def test_a_local_servers_window_is_used(holon, model, path, page, window):
    model.pages[path] = page
    model.script(say("Hi."))
    holon("run", "Hi")
    assert f"a window of {window:,}" in holon.run("debug", "prompt").stderr


def test_too_small_a_window_is_named_and_a_larger_one_is_noticed(holon, model):
    model.pages["/props"] = {"default_generation_settings": {"n_ctx": 4096}}
    assert "a window of more than 4,096 tokens" in holon.run("run", "Hi", status=1).stderr
    until(lambda: not holon.runner())
    model.pages["/props"] = {"default_generation_settings": {"n_ctx": 32_000}}
    model.script(call("ListTasks"), say("Hi."))
    assert holon("run", "Hi") == "Hi."


def test_models_are_listed_though_an_agents_journal_cannot_be_read(holon):
    holon("prompt", "First")
    before = holon("model", "list")
    [segment] = holon.agent().glob("state/journal/*.jsonl")
    segment.write_text(segment.read_text() + '{"type": "nonsense"}\n')
    assert (before != "", holon("model", "list")) == (True, before)
