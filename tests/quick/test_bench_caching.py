"""The model of Anthropic's prompt cache, on which the benchmarks' costs rest."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.billing.caching import FEWEST_TOKENS, Cache, InvalidRequestError, Usage, tokens_in


def text(word, tokens=100, ttl=None):
    """A block of exactly so many tokens, with a mark if it has a `ttl`."""
    block = {"type": "text", "text": word.ljust(4 * tokens - len('{"type":"text","text":""}'))}
    return block | {"cache_control": {"type": "ephemeral", "ttl": ttl}} if ttl else block


def request(*blocks, system_ttl=None, **more):
    system = [text("role", 2000, system_ttl)]
    return {"model": "sonnet", "system": system, "messages": [{"role": "user", "content": list(blocks)}]} | more


def served(*requests, every=1):
    """The usage of the last one."""
    cache = Cache()
    return [cache.serve(each, number * every) for number, each in enumerate(requests)][-1]


def test_nothing_is_cached_without_a_mark():
    assert served(request(text("a")), request(text("a"))) == Usage(uncached=2100)


def test_what_follows_the_last_mark_is_not_cached():
    asked = request(text("a", ttl="5m"), text("b"))
    assert served(asked) == Usage(written_5m=2100, uncached=100)
    assert served(asked, asked) == Usage(read=2100, uncached=100)


def test_a_mark_that_has_moved_on_finds_the_earlier_write():
    assert served(request(text("a", ttl="5m")), request(text("a"), text("b", ttl="5m"))) == Usage(0, 2100, 100)


def test_an_unchanged_prefix_is_found_only_if_it_was_marked():
    first, second = text("a", ttl="5m"), text("b", ttl="5m")
    assert served(request(first), request(second)).read == 0
    assert served(request(first, system_ttl="5m"), request(second, system_ttl="5m")).read == 2000


@pytest.mark.parametrize(("added", "read"), [(19, 2100), (20, 0)])
def test_a_mark_looks_at_20_positions_with_its_own(added, read):
    longer = request(text("a"), *[text("b")] * (added - 1), text("c", ttl="5m"))
    assert served(request(text("a", ttl="5m")), longer).read == read


def test_a_run_of_tool_results_is_one_position():
    results = [{"type": "tool_result", "tool_use_id": str(number), "content": "ok"} for number in range(30)]
    assert served(request(text("a", ttl="5m")), request(text("a"), *results, text("b", ttl="5m"))).read == 2100


@pytest.mark.parametrize(
    ("ttl", "gap", "read"), [("5m", 299, 2100), ("5m", 300, 0), ("1h", 3599, 2100), ("1h", 3600, 0)]
)
def test_an_entry_lasts_for_its_ttl_from_the_last_hit(ttl, gap, read):
    asked = request(text("a", ttl=ttl))
    assert served(asked, asked, every=gap).read == served(*[asked] * 5, every=gap).read == read


def test_a_hit_by_lookback_refreshes_the_entry():
    branches = [request(text("a"), text(word, ttl="5m")) for word in "bc"]
    assert served(request(text("a", ttl="5m")), *branches, every=200).read == 2100


def test_a_hit_does_not_turn_five_minutes_into_an_hour_for_free():
    cache, hourly = Cache(), request(text("a", ttl="1h"), system_ttl="1h")
    cache.serve(request(text("a", ttl="5m")), 0)
    assert (cache.serve(hourly, 1), cache.serve(hourly, 900)) == (Usage(read=2100), Usage(written_1h=2100))


def test_each_part_is_written_at_the_price_of_its_own_ttl():
    asked = request(text("a", ttl="5m"), system_ttl="1h")
    assert served(asked) == Usage(written_1h=2000, written_5m=100)
    assert served(asked, asked, every=900) == Usage(read=2000, written_5m=100)


@pytest.mark.parametrize(("tokens", "read"), [(FEWEST_TOKENS - 1, 0), (FEWEST_TOKENS, FEWEST_TOKENS)])
def test_a_short_prefix_is_not_cached(tokens, read):
    asked = request(text("a", tokens, "5m"), system=[])
    assert served(asked, asked) == Usage(read=read, uncached=tokens - read)


@pytest.mark.parametrize(
    ("change", "read"),
    [
        ({"model": "opus"}, 0),
        ({"tools": [{"name": "Look"}]}, 0),
        ({"system": [text("another role", 2000, "5m")]}, 0),
        ({"tool_choice": {"type": "none"}}, 2000),
        ({"max_tokens": 5}, 2100),
    ],
)
def test_a_change_loses_all_that_comes_after_it(change, read):
    asked = request(text("a", ttl="5m"), system_ttl="5m")
    assert served(asked, asked | change).read == read


def test_a_string_matches_the_text_block_that_it_stands_for():
    asked = request(text("a", ttl="5m"))
    assert served(asked, asked | {"system": asked["system"][0]["text"]}).read == 2100


def test_a_mark_at_the_top_level_is_on_the_last_block_and_lasts_five_minutes():
    assert served(request(text("a"), cache_control={"type": "ephemeral"})) == Usage(written_5m=2100)


@pytest.mark.parametrize("ttls", [["5m"] * 5, ["5m", "1h"]])
def test_marks_that_the_api_refuses(ttls):
    with pytest.raises(InvalidRequestError):
        served(request(*(text("a", ttl=ttl) for ttl in ttls)))


@given(st.lists(st.tuples(st.text("ab", min_size=1, max_size=5), st.sampled_from(["5m", "1h", None])), min_size=1))
def test_every_token_is_billed_once(turns):
    cache = Cache()
    for number, (words, ttl) in enumerate(turns):
        usage = cache.serve(request(*map(text, words), text("end", ttl=ttl), system_ttl="1h"), number * 200)
        assert usage.input == 2100 + tokens_in(text("a")) * len(words)
        assert min(usage.uncached, usage.read, usage.written_5m, usage.written_1h) >= 0


def test_prices():
    million = [Usage(**{kind: 1_000_000}) for kind in ("uncached", "read", "written_5m", "written_1h", "output")]
    assert [usage.dollars for usage in million] == [2, 0.1, 2.5, 4, 10]
    assert sum(million, Usage()).dollars == pytest.approx(18.6)
