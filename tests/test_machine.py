"""Commands, hand edits, clock jumps and crashes in any order. `make soak` runs many more of them."""

import os
import re
import shutil
from collections import Counter
from datetime import timedelta
from itertools import count

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test
from support.rig import Rig
from support.worker import check_nothing_is_doubled, started, worker

from holon.core.ledger import Ledger
from holon.home.journal import Journal
from holon.home.store import Store

RUNS = int(os.environ.get("MACHINE_RUNS", 8))
FAULTS = ["kill before", "kill after", "power before", "power after", "power after, names survive", "ENOSPC", "EIO"]
kinds = st.sampled_from(["job", "ask"])
picks = st.integers(0, 99)


class Operator(RuleBasedStateMachine):
    def __init__(self, model):
        super().__init__()
        self.model, self.rig, self.numbers = model, Rig(model), count()
        self.agent, self.starts = self.rig.agent, self.rig.folder / "starts"
        self.said, self.made, self.timers, self.cancelled, self.comments = [], [], [], set(), []
        model.otherwise = worker(self.starts)
        assert self.rig.holon("agent", "create", "main")

    def files(self):
        return sorted(self.agent.work_items.glob("[!.]*"))

    @rule()
    def prompt(self):
        if self.rig.holon("prompt", text := f"said {next(self.numbers)}"):
            self.said.append(text)

    @rule()
    def drop_a_file(self):
        self.said.append(text := f"said {next(self.numbers)}")
        self.rig.save(self.agent.inbox / text, text)

    @rule(kind=kinds)
    def create_an_item(self, kind):
        if self.rig.holon("work-item", "create", f"{kind} {next(self.numbers)}"):
            self.made.append(self.rig.printed.splitlines()[0])  # a parked agent adds a warning

    @rule(kind=kinds, form=st.sampled_from([("toml", " ="), ("yaml", ":")]))
    def write_an_item(self, kind, form):
        self.made.append(name := f"{kind}-{next(self.numbers)}")
        self.rig.save(self.agent.work_items / f"{name}.{form[0]}", f'objective{form[1]} "Do it"\n')

    @precondition(files)
    @rule(pick=picks, key=st.sampled_from(["priority", "state", "answer"]))
    def edit_an_item(self, pick, key):
        path = self.files()[pick % len(self.files())]
        value = {"priority": pick, "state": '"cancelled"', "answer": '"Yes"'}[key]
        self.comments.append((path, comment := f"# comment {next(self.numbers)}\n"))
        rest = re.sub(rf"(?m)^{key}\b.*\n", "", path.read_text())
        self.rig.save(path, f"{comment}{key}{' =' if path.suffix == '.toml' else ':'} {value}\n{rest}")
        self.cancelled |= {path.stem} if key == "state" else set()

    @rule(hours=st.integers(1, 48))
    def write_a_timer(self, hours):
        self.timers.append(name := f"timer-{next(self.numbers)}")
        self.rig.save(self.agent.timers / f"{name}.toml", f'summary = "{name}"\nafter = "{hours}h"\n')

    @rule(hours=st.integers(-24, 72))
    def set_the_clock(self, hours):
        self.rig.ahead += timedelta(hours=hours)

    @rule()
    def delete_the_caches(self):
        shutil.rmtree(self.agent.cache, ignore_errors=True)

    @rule(writes=st.integers(1, 10), fault=st.sampled_from(FAULTS))
    def spoil_a_coming_write(self, writes, fault):
        self.rig.strike_in(writes, fault)

    @rule(writes=st.integers(1, 120), fault=st.sampled_from(FAULTS))
    def tick_into_a_fault(self, writes, fault):
        self.rig.strike_in(writes, fault)
        self.rig.holon("tick")

    @rule()
    def tick(self):
        self.rig.holon("tick")

    @invariant()
    def nothing_is_doubled(self):
        assert self.model.faults == []
        check_nothing_is_doubled(self.rig.journal(), started(self.starts))

    @invariant()
    def the_cache_says_what_the_journal_does(self):
        replayed = Ledger()
        for entry in Journal(self.agent.journal).read():
            replayed.add(entry)
        assert Store(self.agent).view().ledger == replayed

    def teardown(self):
        with self.rig:
            self.let_everything_end()
            self.nothing_is_doubled()
            self.nothing_is_lost()
        self.model.requests.clear()

    def let_everything_end(self):
        self.rig.strike_in(10**9, "never")
        for _ in range(3):
            assert self.rig.holon("agent", "start")
            self.rig.settle()
            for name, item in Store(self.agent).view().items.records.items():
                assert not item.asks or self.rig.holon("answer", name, "Yes")
            self.rig.ahead += timedelta(days=400)
        self.rig.settle()

    def nothing_is_lost(self):
        view, said = Store(self.agent).view(), Counter(self.rig.messages("operator"))
        view.items.fetch_all()
        assert [text for text in self.said if not said[text]] == []
        assert [text for text, times in said.items() if times > 1 and text != "Yes"] == []
        assert sorted(text.partition("\n")[0] for text in self.rig.messages("timer")) == sorted(self.timers)
        assert [message for message in view.ledger.pending if not message.quiet] == []
        for name in {*self.made, *view.items.records} - self.cancelled:
            assert (view.items.records[name].state, f"Did [{name}]." in view.items.brief(name)) == ("completed", True)
        for path, comment in self.comments:
            assert comment in path.read_text()


@pytest.mark.long
def test_nothing_is_lost_or_doubled_in_any_order_of_events(model):
    options = settings(max_examples=RUNS, stateful_step_count=30, suppress_health_check=list(HealthCheck))
    run_state_machine_as_test(lambda: Operator(model), settings=options)
