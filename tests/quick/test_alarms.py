"""The supervisor's alarms, against a plain table that is searched every time."""

import random

from holon.drivers.daemon.alarms import Alarms


def test_every_alarm_rings_once_and_the_loop_never_oversleeps():
    choose, alarms, table = random.Random(1), Alarms(), {}
    for now in range(2000):
        name = choose.choice("abcdefgh")
        if choose.random() < 0.7:
            table[name] = now + choose.randrange(-2, 12)
            alarms.set_for(name, table[name])
        else:
            table.pop(name, None)
            alarms.cancel(name)
        due = {name for name, at in table.items() if at <= now}
        assert set(alarms.take_due(now)) == due
        table = {name: at for name, at in table.items() if name not in due}
        assert now < alarms.none_before <= min(table.values(), default=float("inf"))
