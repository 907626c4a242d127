import json
from datetime import date, datetime

import pytest
from support.model import Refusal, Reply, call, say

from holon.home import spending
from holon.home.layout import Home

PRICES = 'prices."local/scripted" = { input = 100, output = 1000, cached = 10 }'
STEP = Reply(calls=[("ListTasks", {})], usage=(4000, 100, 0))  # 4,100 tokens, at a cost of 0.5


@pytest.mark.parametrize(
    "limit", [f"{unit}_per_{scope}" for unit in ("tokens", "cost") for scope in ("turn", "item", "day", "home_day")]
)
def test_each_limit_parks_before_the_next_request_and_says_how_to_go_on(holon, model, limit):
    def set_limit(steps):
        holon.use_model(model, top=f"{PRICES}\nlimits.{limit} = {steps * (4100 if 'tokens' in limit else 0.5)}")

    set_limit(2)
    model.otherwise = STEP
    item = holon("work-item", "create", "Spend")
    complaint = holon.run("work-item", "wait", item, status=1).stderr
    assert (f"limits.{limit} " in complaint, "raise the limit" in complaint, len(model.requests)) == (True, True, 2)
    set_limit(3)
    holon("work-item", "wait", item, status=1)
    assert len(model.requests) == 3
    holon("agent", "start")
    holon("work-item", "wait", item, status=1)
    assert len(model.requests) == (3 if limit.endswith("day") else 6)


def test_an_items_limit_spans_its_turns(holon, model):
    holon.use_model(model, top="limits.tokens_per_item = 8000")
    model.otherwise = Reply(
        calls=call("WaitFor", wake="external", reason="r", recheck_after_ms=1).calls, usage=STEP.usage
    )
    item = holon("work-item", "create", "Poll")
    assert f"{item} has reached" in holon.run("work-item", "wait", item, status=1).stderr
    assert len(model.requests) == 2
    model.otherwise = say("Free again.")
    holon("work-item", "cancel", item)
    assert holon("prompt", "--wait", "Hi") == "Free again."


def test_agents_share_the_homes_daily_limit(holon, model):
    holon.use_model(model, top="limits.tokens_per_home_day = 8000")
    model.otherwise = say("Hi.", usage=STEP.usage)
    for name, status in (("a", 0), ("b", 0), ("c", 1)):
        holon("agent", "create", name)
        holon("prompt", "--wait", "--agent", name, "Hi", status=status)


def test_usage_breaks_down_by_agent_day_item_and_cause(holon, model, api, clock):
    holon.use_model(model, api, top=PRICES)
    model.script(
        Reply(calls=call("CompleteWorkItem", summary="Done.").calls, usage=(4000, 100, 3000)),
        say("Seen.", usage=(5000, 10, 0)),
    )
    item = holon("work-item", "create", "Job")
    holon.write("agents/main/timers/t.toml", 'summary = "S"\nat = 2100-01-02T00:00:00Z')
    for day in ("01", "02"):
        clock.set(datetime.fromisoformat(f"2100-01-{day}T12:00Z"))
        clock.wake()
    assert holon("usage", "--by", "day", "--by", "item", "--by", "cause").splitlines() == [
        f"2100-01-01\t{item}\twork-item\t1\t4000\t75%\t100\t0.2300",
        "2100-01-02\t-\ttimer t\t1\t5000\t0%\t10\t0.5100",
    ]
    [row] = holon.json("usage", "--by", "agent")
    assert (row["id"], row["requests"], row["cached_tokens"], row["cost"]) == ("main", 2, 3000, 0.74)


@pytest.mark.parametrize(
    "failure", [Refusal(429, headers={"Retry-After": "1800"}), Refusal(500), Refusal(401)], ids=["429", "500", "401"]
)
def test_the_fallback_serves_until_the_model_has_had_time_to_recover(holon, model, clock, failure):
    holon.use_model(model, top='fallback = ["openai/no-key-for-this", "local/spare"]')
    model.script(failure, call("ListTasks"), say("Done."), say("Back."))
    holon("prompt", "Go")
    clock.wake()
    holon("prompt", "Again")
    clock.wake(minutes=61)
    assert [request.body["model"] for request in model.requests] == ["scripted", "spare", "spare", "scripted"]
    assert holon.journal("parked") == []
    assert "needs OPENAI_API_KEY" in holon("doctor", status=1)


def test_when_every_model_fails_the_agent_waits_for_the_first_to_recover(holon, model, clock):
    holon.use_model(model, top='fallback = ["local/spare"]')
    model.script(Refusal(429, headers={"Retry-After": "1800"}), Refusal(401), say("Back."))
    holon("prompt", "Go")
    clock.wake()
    assert holon.state() == "sleeping"
    clock.wake(minutes=30)
    assert [request.body["model"] for request in model.requests] == ["scripted", "spare", "scripted"]


def figures(holon):
    """Tokens by agent in `status`, the total that it prints, and tokens by agent in `usage`."""
    today = {agent["id"]: agent["tokens_today"] for agent in holon.json("status") if agent["tokens_today"]}
    used = {row["id"]: row["input_tokens"] + row["output_tokens"] for row in holon.json("usage", "--by", "agent")}
    return today, holon("status").rpartition("Today (UTC): ")[2], used


def test_totals_and_limits_stay_right_when_agents_are_copied_moved_and_deleted(holon, model):
    holon.use_model(model, top=f"{PRICES}\nlimits.tokens_per_home_day = 12000\nlimits.tokens_per_day = 4000")
    model.otherwise = say("Hi.", usage=STEP.usage)
    holon("agent", "create", "a")
    holon("run", "--agent", "a", "Hi")
    holon.rest("a")
    holon.sh(f"cd {holon.home}/agents; cp -a a copy")
    assert figures(holon) == ({"a": 4100}, "4,100 tokens, costing 0.50", {"a": 4100})
    assert holon.json("usage", "--agent", "copy") == []

    holon("run", "--agent", "copy", "Hi")  # the original has reached its own limit, and the copy has not
    assert "tokens_per_day" in holon.run("run", "--agent", "a", "Hi", status=1).stderr
    holon("agent", "delete", "a")
    holon.rest("copy")
    holon.sh(f"cd {holon.home}/agents; rm -r copy")
    assert figures(holon) == ({}, "8,200 tokens, costing 1.00", {"a": 4100, "copy": 4100})

    holon("run", "Hi")
    holon.rest()
    holon.sh(f"cd {holon.home}/agents; mv main moved")
    assert figures(holon)[1:] == ("12,300 tokens, costing 1.50", {"a": 4100, "copy": 4100, "moved": 4100})
    assert "tokens_per_day" in holon.run("run", "--agent", "moved", "Hi", status=1).stderr  # its spending went with it
    holon("agent", "create", "new")
    assert "tokens_per_home_day" in holon.run("run", "--agent", "new", "Hi", status=1).stderr
    assert len(model.requests) == 3


def test_what_format_1_spent_counts_once_and_outlasts_its_agent(holon, model):
    model.otherwise = say("Hi.", usage=STEP.usage)
    holon("run", "Hi")
    holon.rest()
    [record] = (holon.home / "state/spending").iterdir()
    record.unlink()
    holon.write("run/spending.json", json.dumps([record.stem, {"main": ["main", 4100, 0.0]}]))
    holon.sh(f"cd {holon.home}/agents; cp -a main twin")
    assert figures(holon) == ({"main": 4100}, "4,100 tokens", {"main": 4100})
    holon("agent", "stop", "twin")  # a copy that is first written to when its original is gone has merely been moved
    for name in ("main", "twin"):
        holon("agent", "delete", name)
    assert figures(holon) == ({}, "4,100 tokens", {"main": 4100})

    record.write_text(record.read_text() + '{"type":"charge","at":')  # torn by a loss of power
    holon("run", "Hi")
    assert figures(holon) == ({"main": 8200}, "8,200 tokens", {"main": 8200})
    spending.rename(home := Home(holon.home), "main", "new", day := date.fromisoformat(record.stem))
    assert spending.totals(home, day) == {"new": spending.Total("new", 8200)}
