"""Wakes in forked processes, which start warm, share no fate with each other, and outlive their parent."""

import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Literal

from holon.core.entries import Entry
from holon.core.errors import HolonError, explain
from holon.drivers import log
from holon.home import config
from holon.home.layout import Agent, Home
from holon.system import processes

Reporting = Literal["progress", "trouble", "detached"]

SPARE_RESPITE = 5  # seconds after one has died, in case each will


class Runners:
    def __init__(self, reporting: Reporting) -> None:
        self.reporting = reporting
        self.pids: dict[str, int] = {}
        self._spare: _Spare | None = None
        self._spare_due_at = 0.0

    def start(self, agent: Agent) -> None:
        spare, self._spare = self._spare, None
        if spare and spare.take_on(agent):
            self.pids[agent.name] = spare.pid
        else:
            self.pids[agent.name] = processes.fork(lambda: self._run(agent))

    def keep_one_ready(self, home: Home) -> None:
        """Forking, and copying the pages that a wake touches, would take longer than the wake's own work."""
        if self._spare is None and time.monotonic() >= self._spare_due_at:
            with suppress(OSError):
                self._spare = _Spare(home, self._run)

    def _run(self, agent: Agent) -> int:
        if self.reporting != "detached":
            return run_wake(agent, self.reporting)
        log.detach(agent.home)
        return run_wake_without_a_driver(agent, self.reporting)

    def reap(self) -> dict[str, int]:
        """The exit status of each runner that has ended; negative if a signal ended it."""
        if self._spare and self._spare.has_died():
            self._spare, self._spare_due_at = None, time.monotonic() + SPARE_RESPITE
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


class _Spare:
    """A runner that waits to be told its agent. It leaves if its parent does."""

    def __init__(self, home: Home, run: Callable[[Agent], int]) -> None:
        from holon.drivers.warmth import rehearse

        reading, self._writing = os.pipe()

        def stand_by() -> int:
            rehearse(home)
            name = os.read(reading, 4096).decode()
            os.close(reading)
            return run(Agent(home, name)) if name else 0

        try:
            self.pid = processes.fork(stand_by, [reading])
        except OSError:
            os.close(self._writing)
            raise
        finally:
            os.close(reading)

    def has_died(self) -> bool:
        if has_died := bool(os.waitpid(self.pid, os.WNOHANG)[0]):
            os.close(self._writing)
        return has_died

    def take_on(self, agent: Agent) -> bool:
        """False if it has died meanwhile."""
        try:
            os.write(self._writing, agent.name.encode())
        except BrokenPipeError:
            os.waitpid(self.pid, 0)
            return False
        finally:
            os.close(self._writing)
        return True


def run_wake(agent: Agent, reporting: Reporting) -> int:
    """Wake an agent in this process, and return an exit status."""

    def report(entry: Entry) -> None:
        if reporting != "trouble" or log.is_trouble(entry):
            log.report(agent.name, entry)

    try:
        from holon.runtime.wake import wake

        wake(agent, report)
    except (HolonError, OSError) as error:
        cause = explain(error)
    except Exception as error:
        import traceback

        traceback.print_exc()
        cause = f"a fault in Holon: {error!r}"
    else:
        return 0
    log.say(f"{agent.name}: {cause}")
    with suppress(HolonError, OSError):
        from holon.work.outbox import mail_without_the_journal

        mail_without_the_journal(agent, cause)
    return 1


def run_wake_without_a_driver(agent: Agent, reporting: Reporting) -> int:
    """The same, and then start sending what the channels are owed, since nothing else may."""
    status = run_wake(agent, reporting)
    if config.may_have_channels(agent.home):
        from holon.drivers.couriers import Couriers

        with suppress(OSError):
            Couriers(agent.home).send_what_is_new()
    return status
