"""One pass over a home, for cron or by hand."""

from holon.drivers import log
from holon.drivers.runners import Runners
from holon.home import config, locks
from holon.home.layout import Home
from holon.ops import agenda


def tick(home: Home) -> bool:
    """Wake the agents that need it, side by side, and wait for them. Returns whether every wake went through."""
    queue = [agent for agent in home.all_agents() if not agenda.resting(agent) and locks.holder(agent.run_lock) is None]
    most = config.parallel_agents(home)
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
