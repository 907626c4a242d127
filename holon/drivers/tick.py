"""One pass over a home, for cron or by hand."""

import os
import time
from collections.abc import Collection

from holon.home import config
from holon.home.layout import Agent, Home
from holon.system import locks
from holon.work import waking

LONGEST_STAY = 55  # seconds, after which cron's next tick takes over
WORTH_WARMING_FOR = 3  # runners, each of which would otherwise import the runtime for itself


def tick(home: Home, *, lingers: bool = False) -> bool:
    """Returns whether every wake went through. One that `lingers` makes further passes while an answer is likely."""
    leaves_by = time.monotonic() + LONGEST_STAY
    while _one_pass(home):
        pause = _pause_until_the_next_poll(home) if lingers else None
        if pause is None or time.monotonic() + pause > leaves_by:
            return True
        time.sleep(pause)
    return False


def _pause_until_the_next_poll(home: Home) -> float | None:
    if not config.may_have_channels(home):
        return None
    from holon.drivers.couriers import eager_pause

    return eager_pause(home)


def _one_pass(home: Home) -> bool:
    """Wake the agents that need it and serve the channels, side by side."""
    queue, has_channels = _needing_a_wake(home), config.may_have_channels(home)
    return not (queue or has_channels) or _see_through(home, queue, has_channels)


def _needing_a_wake(home: Home, but_for: Collection[str] = ()) -> list[Agent]:
    awaiting = (agent for agent in home.all_agents() if agent.name not in but_for and not waking.asleep(agent))
    return [agent for agent in awaiting if locks.holder(agent.run_lock) is None]


def _see_through(home: Home, queue: list[Agent], has_channels: bool) -> bool:
    from holon.drivers import log
    from holon.drivers.runners import Runners

    runners, most, failed = Runners("trouble"), config.parallel_agents(home), set[str]()
    if len(queue) >= WORTH_WARMING_FOR:
        from holon.drivers.warmth import warm_up

        warm_up(home)
    couriers = None
    if has_channels:
        from holon.drivers.couriers import Couriers

        couriers = Couriers(home)
        couriers.send_what_is_new()
        couriers.poll_now()
    busy_at_a_poll: set[str] = set()  # such a runner may have left before the message came
    while queue or runners.pids or (couriers and couriers.pids):
        while queue and len(runners.pids) < most:
            runners.start(queue.pop(0))
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT)
        ended = runners.reap()
        for name, status in ended.items():
            if status:
                failed.add(name)
            if status < 0:
                log.say(f"{name}: its runner was killed by signal {-status}; the next wake goes on from there")
        if couriers:
            has_polled = "poll" in couriers.reap()
            if has_polled or busy_at_a_poll.intersection(ended):
                queue = _needing_a_wake(home, but_for={*failed, *runners.pids})
            busy_at_a_poll = set(runners.pids) if has_polled else busy_at_a_poll.difference(ended)
            couriers.send_what_is_new()
    return not failed
