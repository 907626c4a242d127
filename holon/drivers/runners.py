"""Wakes in forked processes, which start warm, share no fate with each other, and outlive their parent."""

import os
import signal
from typing import Literal

from holon.core.entries import Entry
from holon.core.errors import HolonError, explain
from holon.drivers import log, processes
from holon.home.layout import Agent

Reporting = Literal["progress", "trouble", "detached"]


class Runners:
    def __init__(self, reporting: Reporting) -> None:
        self.reporting = reporting
        self.pids: dict[str, int] = {}

    def start(self, agent: Agent) -> None:
        def run() -> int:
            if self.reporting == "detached":
                log.detach(agent.home)
            return run_wake(agent, self.reporting)

        self.pids[agent.name] = processes.fork(run)

    def reap(self, *, block: bool = False) -> dict[str, int]:
        """The exit status of each runner that has ended; negative if a signal ended it."""
        if block:
            os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT)
        ended = {}
        for name, pid in list(self.pids.items()):
            if (reaped := os.waitpid(pid, os.WNOHANG))[0]:
                ended[name] = os.waitstatus_to_exitcode(reaped[1])
                del self.pids[name]
        return ended

    def dismiss(self) -> None:
        """Ask each to leave after its present step."""
        for pid in self.pids.values():
            os.kill(pid, signal.SIGTERM)


def run_wake(agent: Agent, reporting: Reporting) -> int:
    """Wake an agent in this process, and return an exit status."""

    def report(entry: Entry) -> None:
        if reporting != "trouble" or log.is_trouble(entry):
            log.report(agent.name, entry)

    try:
        from holon.runtime.wake import wake

        wake(agent, report)
    except (HolonError, OSError) as error:
        log.say(f"{agent.name}: {explain(error)}")
    except Exception as error:
        import traceback

        traceback.print_exc()
        log.say(f"{agent.name}: a fault in Holon: {error!r}")
    else:
        return 0
    return 1
