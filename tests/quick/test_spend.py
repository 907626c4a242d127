import random
from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from holon.core.entries import Spent, Usage
from holon.core.provider_settings import Price
from holon.core.settings import AgentConfig, HomeConfig, Limits, Settings
from holon.core.spend import cost_of, gauges, spent_by
from holon.home import spending
from holon.home.layout import Home


def test_a_day_starts_at_midnight_even_if_yesterdays_post_is_late(tmp_path):
    home, midnight = Home(tmp_path), datetime.fromisoformat("2100-01-02T00:00Z")
    for seconds in (-2, 0, -1):
        at = midnight + timedelta(seconds=seconds)
        spending.post(home, spending.Charge(at=at, seq=1, agent="a", family="a", input=100, cost=0.5))
    days = [date(2100, 1, day) for day in (1, 2, 3)]
    assert [spending.totals(home, day).get("a") for day in days] == [("a", 200, 1.0, 0), ("a", 100, 0.5, 0), None]


USAGE = Usage(input=6_000_000, cached=2_000_000, cache_write=1_000_000, output=1_000_000, cost=0.5)
SCOPES = ["turn", "item", "day", "home_day"]


def limit_reached(settings, spent):
    return next((gauge.key for gauge in gauges(settings, spent) if gauge.is_full), None)


def test_cached_tokens_count_once():
    assert (spent_by(USAGE), spent_by(None)) == (Spent(7_000_000, 0.5, 2_000_000), Spent(0, 0))


@pytest.mark.parametrize(
    ("prices", "expected"),
    [({}, 160), ({"cached": 1}, 142), ({"cached": 0}, 140), ({"cache_write": 15}, 165), ({"cache_write": 0}, 150)],
)
def test_the_cache_costs_as_input_does_unless_it_has_a_price(prices, expected):
    assert cost_of(USAGE, Price(input=10, output=100, **prices)) == expected


counts = st.integers(0, 10**6)


@given(st.tuples(counts, counts, counts, counts), st.tuples(*[st.integers(0, 99)] * 4))
def test_each_token_is_charged_at_one_price(tokens, prices):
    fresh, cached, written, output = tokens
    usage = Usage(input=fresh + cached + written, cached=cached, cache_write=written, output=output)
    price = Price(input=prices[0], cached=prices[1], cache_write=prices[2], output=prices[3])
    assert cost_of(usage, price) == sum(count * each for count, each in zip(tokens, prices, strict=True)) / 1e6


@pytest.mark.parametrize("scope", SCOPES)
@pytest.mark.parametrize("unit", ["tokens", "cost"])
def test_a_limit_is_reached_exactly_at_its_amount_and_only_in_its_scope(unit, scope):
    key = f"{unit}_per_{scope}"
    settings = Settings(home=HomeConfig(limits=Limits(**{key: 10})))
    spent = dict.fromkeys(SCOPES, Spent(10, 10))
    assert limit_reached(settings, spent) == key
    assert limit_reached(settings, spent | {scope: Spent(9, 9.99)}) is None


@pytest.mark.parametrize(("home", "agent", "limit"), [(None, None, 40), (20, None, 20), (20, 30, 30), (20, 5, 5)])
def test_the_agents_limit_comes_before_the_homes_and_the_default(home, agent, limit):
    settings = Settings(
        home=HomeConfig(limits=Limits(cost_per_turn=home)), agent=AgentConfig(limits=Limits(cost_per_turn=agent))
    )
    assert [limit_reached(settings, {"turn": Spent(0, cost)}) for cost in (limit - 1, limit)] == [None, "cost_per_turn"]


def test_the_sums_for_the_limits_are_those_of_the_agents_however_they_move(tmp_path):
    home, now, choose = Home(tmp_path), datetime(2027, 3, 4, tzinfo=UTC), random.Random(3)
    for seq in range(150):
        agent, other = choose.sample("abcd", 2)
        if choose.random() < 0.1:
            spending.rename(home, agent, other, now.date())
        else:
            family = choose.choice([agent, agent, agent, other, ""])
            spending.post(home, spending.Charge(at=now, seq=seq, agent=agent, family=family, input=seq, cached=3))
        if choose.random() < 0.5:  # so that some readings take in several lines
            everyone = spending.totals(home, now.date()).values()
            for family in "abcd":
                expected = [spending.sum_of(one for one in everyone if one.family == family), spending.sum_of(everyone)]
                found = spending.against_limits(home, now.date(), family)
                assert [total[1:] for total in found] == [total[1:] for total in expected]
