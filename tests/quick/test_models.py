"""The table, and which of the table, the server and the settings has the last word."""

import pytest
from msgspec.structs import replace

from holon.core.entries import Spent, Usage
from holon.core.errors import InvalidError
from holon.core.model_choice import DEFAULT_MODELS, describe, ignored_url_variable
from holon.core.model_facts import Facts, everything_in
from holon.core.records import build
from holon.core.settings import HomeConfig, Settings
from holon.core.spend import gauges, put_price_on, spent_by
from holon.home.known_models import table
from holon.providers.billing import with_bill

TABLE = """# Made up.
id\twindow\tmost_output\tvision\tinput\toutput\tcached\tcache_write\tlong_cache_write\tdearer_from\tdearer_input
anthropic/claude-a-1-5\t1000000\t8000\ttrue\t2\t10\t0.2\t2.5\t4
openai/gpt-9\t900000\t\tfalse\t1\t8\t\t\t\t200000\t2
openai/gpt-4\t800000\t\t\t30\t60
deepseek/open-weights\t64000\t\t\t1\t1
"""
GATEWAY = {"providers": {"own": {"base_url": "http://127.0.0.1:1/v1"}}}


def model(name, variables=None, **config):
    return describe(Settings(home=build(HomeConfig, GATEWAY | config)), variables or {}, "", name, TABLE)


def test_the_shipped_table_is_whole_and_prices_every_default():
    listed = everything_in(table())
    assert len(listed) > 100 and all(facts.price.input > 0 < facts.price.output for facts in listed.values())
    assert {f"{provider}/{name}" for provider, name in DEFAULT_MODELS.items()} <= listed.keys()


@pytest.mark.parametrize(
    ("name", "window"),
    [
        ("anthropic/claude-a-1-5", 1_000_000),
        ("anthropic/claude-a-1-5-20300101", 1_000_000),
        ("openrouter/anthropic/claude-a-1.5", 1_000_000),
        ("own/claude-a-1-5@20300101", 1_000_000),
        ("own/gpt-9", 900_000),
        ("deepseek/open-weights", 64_000),
        ("own/open-weights", 0),
        ("ollama/gpt-9", 0),
        ("own/gpt-4", 0),
        ("openai/gpt-4", 800_000),
        ("anthropic/claude-a-1", 0),
        ("openai/gpt-9-mini", 0),
    ],
)
def test_a_model_is_found_by_the_names_that_it_goes_by(name, window):
    assert model(name).window == window


def test_the_window_that_is_used():
    claude = model("anthropic/claude-a-1-5")
    assert (claude.context_tokens, claude.reserved_tokens) == (400_000, 8000)
    assert model("openai/gpt-9").context_tokens == 200_000  # beyond which it is dearer
    assert [model(name).context_tokens for name in ("anthropic/new", "own/new")] == [200_000, 128_000]
    assert replace(claude, stated=Facts(window=50_000)).context_tokens == 50_000
    chosen = model("anthropic/claude-a-1-5", models={"anthropic/claude-a-1-5": {"context_tokens": 900_000}})
    assert [replace(chosen, stated=Facts(window=size)).context_tokens for size in (0, 10**6, 9000)] == [
        900_000,
        900_000,
        9000,
    ]


def test_a_models_settings_lie_over_its_providers():
    config = {
        "providers": {"openai": {"reasoning_effort": "low", "max_output_tokens": 9, "body": {"a": 1, "b": 1}}},
        "models": {"openai/gpt-9": {"reasoning_effort": "high", "vision": True, "body": {"b": 2}}},
    }
    own, other = model("openai/gpt-9", **config), model("openai/other", **config)
    assert (own.chosen.reasoning_effort, own.max_output_tokens, own.chosen.body) == ("high", 9, {"a": 1, "b": 2})
    assert (own.vision, model("openai/gpt-9").vision, other.chosen.reasoning_effort) == (True, False, "low")
    with pytest.raises(InvalidError, match="names no provider"):
        build(HomeConfig, {"models": {"gpt-9": {}}})


def cost(model, usage, **counts):
    put_price_on(usage := with_bill(usage, counts), model)
    return round(usage.cost, 6)


def test_whose_price_counts():
    claude, million = model("anthropic/claude-a-1-5"), 10**6
    assert cost(claude, Usage(4 * million, million, million, 2 * million, million)) == 2 + 10 + 0.2 + 2.5 + 4
    assert [cost(model("openai/gpt-9"), Usage(size)) for size in (200_000, 300_000)] == [0.2, 0.6]
    assert cost(claude, Usage(million), cost=0.5) == cost(claude, Usage(million), cost_in_usd_ticks=5 * 10**9) == 0.5
    assert cost(claude, Usage(million), cost=0.1, is_byok=True, cost_details={"upstream_inference_cost": 3}) == 3.1
    assert cost(claude, Usage(million), cost=3, is_byok=False, cost_details={"upstream_inference_cost": 3}) == 3
    assert [cost(claude, Usage(million), cost=odd) for odd in (0, -1, "1", {"total": 1}, float("nan"))] == [2] * 5
    in_yen = model("anthropic/claude-a-1-5", prices={"anthropic/claude-a-1-5": {"input": 300, "output": 1}})
    assert cost(in_yen, Usage(million), cost=2) == 300


def test_cache_reads_count_a_tenth():
    assert next(gauges(Settings(), {"day": Spent(tokens=1100, cached=1000)})).used == 200


@pytest.mark.parametrize(
    ("url", "is_hosted"),
    [
        *((f"http://{host}/v1", False) for host in ("localhost:1", "gpu", "gpu.local", "192.168.1.2", "[::1]:1")),
        *((f"https://{host}/v1", True) for host in ("llm.example.org", "10.example.org", "172.32.0.1")),
    ],
)
def test_what_counts_as_hosted(url, is_hosted):
    assert model("p/m", providers={"p": {"base_url": url}}).is_hosted == is_hosted


@pytest.mark.parametrize(
    ("host", "url"),
    [
        ("gpu", "http://gpu:11434/v1"),
        ("0.0.0.0:9", "http://127.0.0.1:9/v1"),
        (":9", "http://127.0.0.1:9/v1"),
        ("[::]", "http://127.0.0.1:11434/v1"),
        ("https://gpu/ollama/", "https://gpu/ollama/v1"),
    ],
)
def test_ollamas_variable_counts_unless_a_key_would_go_there(host, url):
    assert model("ollama/m", {"OLLAMA_HOST": host}).base_url == url
    keyed = model("ollama/m", {"OLLAMA_HOST": host}, providers={"ollama": {"api_key_env": "KEY"}})
    assert keyed.base_url == "http://127.0.0.1:11434/v1"


@pytest.mark.parametrize(
    ("value", "is_ignored"), [("http://127.0.0.1:1", True), ("https://api.anthropic.com/", False), ("", False)]
)
def test_another_variable_never_moves_a_key(value, is_ignored):
    claude = model("anthropic/m", variables := {"ANTHROPIC_BASE_URL": value})
    assert claude.base_url == "https://api.anthropic.com"
    assert ignored_url_variable(Settings(), variables, claude) == ("ANTHROPIC_BASE_URL" if is_ignored else None)


def steps_until_parked(name, cached_share):
    """In one turn that grows by 1,500 tokens a step, and is summarized down to a fifth whenever its window is full."""
    chosen, settings = describe(Settings(), {}, "", name, table()), Settings()
    size, spent = 5000, Spent()
    for step in range(settings.limit("steps_per_turn")):
        if any(gauge.is_full for gauge in gauges(settings, dict.fromkeys(("turn", "item", "day", "home_day"), spent))):
            return step
        usages = [Usage(size + 1500, 300, cached := int(size * cached_share), size + 1500 - cached)]
        if (size := size + 1500) > chosen.context_tokens - chosen.reserved_tokens:
            usages += [Usage(size * 3 // 4, 2000), Usage(size // 5, cache_write=size // 5)]
            size //= 5
        for usage in usages:
            put_price_on(usage, chosen)
            spent = spent.plus(spent_by(usage))
    return settings.limit("steps_per_turn")


@pytest.mark.parametrize("provider", DEFAULT_MODELS)
def test_the_default_limits_allow_a_days_coding_and_stop_a_runaway(provider):
    name = f"{provider}/{DEFAULT_MODELS[provider]}"
    assert steps_until_parked(name, cached_share=1) >= 1000 and steps_until_parked(name, cached_share=0) < 300
