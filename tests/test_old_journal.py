"""A journal of many segments: rebuilding from the last, and compressing, searching and pruning the others."""

import shutil
from datetime import timedelta
from itertools import count, takewhile

import pytest
from support.model import say
from support.rig import Rig
from support.sweeps import stride

from holon.admin import damage
from holon.home import journal, segments
from holon.home.layout import Home
from holon.home.store import Store

STRIDE = stride(7)
FACTS = ["The walrus is called Odin", "Deploys happen on Tuesdays", "密码在抽屉里", *(f"Filler {n}" for n in range(5))]


@pytest.fixture(autouse=True)
def small_segments(monkeypatch):
    monkeypatch.setattr(journal, "SEGMENT_BYTES", 1000)


@pytest.fixture
def old(holon, model, clock):
    model.otherwise = say("Noted.")
    for fact in FACTS:
        holon("prompt", fact)
        clock.wake()
    return Home(holon.home).agent("main")


def found(holon, query):
    return [passage["text"] for passage in holon.tool("MemorySearch", query=query)["passages"]]


def test_rebuilding_reads_one_segment(old, monkeypatch):
    cached, read, real_read = Store(old).view().ledger, set(), segments.read
    shutil.rmtree(old.cache)
    monkeypatch.setattr(segments, "read", lambda *place: read.add(place[1]) or real_read(*place))
    assert Store(old).view().ledger == cached
    assert read == {segments.listed(old.journal)[-1]}
    for opening in old.journal.glob("*.opening.json"):
        opening.unlink()
    assert Store(old).view().ledger == cached  # from the very first entry


def test_compressed_segments_are_still_read_and_searched(holon, old):
    before = holon("transcript", "--limit", 100)
    written = [segments.read(old.journal, segment) for segment in segments.listed(old.journal)]
    holon("gc")
    assert [segments.read(old.journal, segment) for segment in segments.listed(old.journal)][: len(written)] == written
    assert len(list(old.journal.glob("*.jsonl"))) == 1 < len(list(old.journal.glob("*.jsonl.gz")))
    assert holon("transcript", "--limit", 100) == before
    for spoil in (lambda: None, lambda: old.search_index.write_text("rubbish" * 99), old.search_index.unlink):
        spoil()
        assert [found(holon, query)[0] for query in ("walruses", "deploying Tuesday", "抽屉")] == FACTS[:3]
        assert found(holon, "penguin") == []


def test_only_a_setting_prunes_the_journal(holon, model, clock, old):
    clock.wake(days=400)
    holon("prompt", "Recent")
    clock.wake()
    assert holon.messages("operator")[0] == FACTS[0]
    holon.write("agents/main/agent.toml", "limits.keep_journal_days = 500")
    clock.wake(days=1)
    assert holon.messages("operator")[0] == FACTS[0]
    clock.advance(days=100)
    holon("prompt", "Latest")
    clock.wake()
    assert FACTS[0] not in holon.messages("operator") and "Latest" in holon.messages("operator")
    assert found(holon, "walrus") == [] and holon("repair") == "Nothing is damaged."
    shutil.rmtree(old.cache)
    holon("prompt", "After")
    clock.wake()
    assert FACTS[0] in model.requests[-1].told  # the conversation is part of the opening
    assert "Latest" in holon("transcript") and holon("usage") and holon("report")


@pytest.mark.sweep
@pytest.mark.long
@pytest.mark.parametrize("fault", ["kill before", "kill after", "power after", "power before, names survive", "ENOSPC"])
def test_segments_are_begun_compressed_and_pruned_whichever_write_fails(model, fault):
    def live_with(number):
        with Rig(model) as rig:
            rig.save(rig.agent.config, "limits.keep_journal_days = 1")
            for fact in FACTS[:3]:
                assert rig.holon("prompt", fact)
                rig.settle()
            rig.ahead += timedelta(days=2)
            assert rig.holon("prompt", "Last")
            rig.strike_in(number, fault)
            rig.settle()
            rig.call_off_faults()
            assert rig.holon("gc")
            shutil.rmtree(rig.agent.cache)
            assert damage.in_agent(rig.agent) == []
            ledger = Store(rig.agent).view().ledger
            told = "".join(getattr(entry, "text", "") for entry in ledger.history)
            assert [told.count(text) for text in (*FACTS[:3], "Last")] == [1, 1, 1, 1] and not ledger.pending
            assert rig.journal()[0]["seq"] > 1
            return bool(rig.strikes)

    model.otherwise = say("Noted.")
    assert sum(takewhile(bool, map(live_with, count(1 + len(fault) % STRIDE, STRIDE)))) >= 2


@pytest.mark.sweep
@pytest.mark.long
@pytest.mark.parametrize("fault", ["kill before", "kill after", "power after", "ENOSPC"])
def test_a_repair_that_is_cut_off_is_finished_by_the_next(model, fault):
    def repair_with(number):
        with Rig(model) as rig:
            assert rig.holon("prompt", "First") and rig.holon("prompt", "Second")
            segment = min(rig.agent.journal.glob("*.jsonl"))
            rig.save(segment, segment.read_text().replace("First", "Worst"))
            rig.strike_in(number, fault)
            rig.holon("repair")
            rig.call_off_faults()
            assert rig.holon("repair")
            assert rig.messages("operator") == ["Second"]
            assert ["Worst" in path.read_text() for path in rig.agent.damaged.glob("[!.]*")] == [True]
            return bool(rig.strikes)

    assert sum(takewhile(bool, map(repair_with, count(1, stride(3))))) >= 2
