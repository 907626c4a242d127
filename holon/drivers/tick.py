"""One pass over a home, for cron or by hand."""

from holon.home import config
from holon.home.layout import Agent, Home
from holon.system import locks
from holon.work import waking


def tick(home: Home) -> bool:
    """Wake the agents that need it, side by side, and wait for them. Returns whether every wake went through."""
    awaiting = (agent for agent in home.all_agents() if not waking.asleep(agent))
    queue = [agent for agent in awaiting if locks.holder(agent.run_lock) is None]
    return not queue or _wake_all(queue, config.parallel_agents(home))


def _wake_all(queue: list[Agent], most: int) -> bool:
    from holon.drivers import log
    from holon.drivers.runners import Runners

    runners = Runners("trouble")
    went_through = True
    while queue or runners.pids:
        while queue and len(runners.pids) < most:
            runners.start(queue.pop(0))
        for name, status in runners.reap(block=True).items():
            went_through &= status == 0
            if status < 0:
                log.say(f"{name}: its runner was killed by signal {-status}; the next wake goes on from there")
    return went_through
