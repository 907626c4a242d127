"""A real daemon at work, while it, its runners and its keepers are killed at random. `make soak` is the long run."""

import os
import random
import signal
from collections import Counter
from contextlib import suppress

import pytest
from support.shell import until
from support.worker import WIDE_WINDOW, check_nothing_is_doubled, started, worker

from holon.actions import control
from holon.core.actors import OPERATOR
from holon.home.layout import Home
from holon.home.store import Store
from holon.system.locks import holder

AGENTS = int(os.environ.get("SOAK_AGENTS", 4))
KILLS = int(os.environ.get("SOAK_KILLS", 30))
LOCKS = {"daemon": "run/daemon.lock", "runner": "agents/*/state/run.lock", "keeper": "agents/*/state/tasks/*/lock"}


@pytest.mark.long
def test_random_kills_lose_nothing_and_double_nothing(holon, model, tmp_path):
    dice, kills, given = random.Random(0), Counter(), Counter()
    names = [f"agent-{number}" for number in range(AGENTS)]
    holon.use_model(model, top="limits.tokens_per_home_day = 10_000_000_000", provider=WIDE_WINDOW)
    model.otherwise = worker(tmp_path / "starts", pause=0.1)

    def is_done(name):
        if (store := Store(Home(holon.home).agent(name))).view().ledger.control.parked:  # by three kills in a row
            assert "crashed" in store.ledger.control.parked.reason
            control.start(OPERATOR, store)
        return len(list(holon.agent(name).glob("briefs/*.md"))) == given[name]

    def give_work(name):
        given[name] += 1
        item = f"{name}-{given[name]}"
        for text, path in ((item, f"inbox/{item}"), ('objective = "Do it"', f"work-items/{item}.toml")):
            (target := holon.agent(name) / path).parent.mkdir(parents=True, exist_ok=True)
            holon.write(".staged", text).rename(target)

    def victim(role):
        if is_done(name := dice.choice(names)):
            give_work(name)
        return dice.choice([pid for pid in map(holder, holon.home.glob(LOCKS[role])) if pid] or [None])

    for name in names:
        give_work(name)
    holon.start_daemon()
    while kills.total() < KILLS:
        [role] = dice.choices(list(LOCKS), [1, 6, 3])
        with suppress(ProcessLookupError):
            os.kill(pid := until(lambda role=role: victim(role), f"a {role}"), signal.SIGKILL)
            kills[role] += 1
            until(lambda role=role, pid=pid: pid not in map(holder, holon.home.glob(LOCKS[role])))
        if role == "daemon":
            holon.start_daemon()
        model.requests.clear()

    for name in names:
        until(lambda name=name: is_done(name), f"{name} to finish")
        holon.rest(name)
        check_nothing_is_doubled(holon.journal(agent=name), started(tmp_path / "starts"))
        assert holon.messages("operator", name) == [f"{name}-{number + 1}" for number in range(given[name])]
        assert len(holon.journal("task_ended", name)) == len(holon.journal("briefed", name)) == given[name]
    print(f"{AGENTS} agents, {given.total()} WorkItems, kills: {dict(kills)}")
