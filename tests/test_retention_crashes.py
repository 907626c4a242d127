"""Removing finished timers, with a fault at each write."""

from datetime import timedelta
from itertools import count, takewhile

import pytest
from support.rig import Rig
from support.sweeps import stride


@pytest.mark.sweep
@pytest.mark.long
@pytest.mark.parametrize("fault", ["kill before", "kill after", "power after", "power before, names survive", "ENOSPC"])
def test_finished_timers_go_and_the_active_one_stays_whichever_write_fails(model, fault):
    def collect_with(number):
        with Rig(model) as rig:
            for summary in ("Stays", "Goes", "Goes too"):
                assert rig.holon("timer", "create", "--every", "100d", "--summary", summary), rig.printed
            for path in rig.agent.timers.glob("goes-*"):
                assert rig.holon("timer", "cancel", path.stem), rig.printed
            rig.save(rig.agent.config, "limits.keep_timers = 0")
            rig.ahead += timedelta(days=20)
            rig.strike_in(number, fault)
            rig.holon("gc")
            rig.call_off_faults()
            assert rig.holon("gc"), rig.printed
            rig.settle()
            assert [path.name.partition("-")[0] for path in rig.agent.timers.glob("[!.]*")] == ["stays"]
            assert rig.journal("message") == [], "the removal passed for a person's edit"
            return bool(rig.strikes)

    assert sum(takewhile(bool, map(collect_with, count(1, stride(3))))) >= 2
