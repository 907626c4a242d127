"""Wakes in the test's own process, for the cases that need days to pass."""

import signal
from datetime import timedelta

from holon.home.layout import Home
from holon.runtime.wake import wake
from holon.system import clock


class Clock:
    """Moves the clock of wakes made through it. Commands run in the shell keep the real one."""

    def __init__(self, shell, monkeypatch):
        self.shell = shell
        self.ahead = timedelta()
        real = clock.now
        monkeypatch.setattr(clock, "now", lambda: real() + self.ahead)

    def set(self, instant):
        self.ahead += instant - clock.now()

    def advance(self, **duration):
        self.ahead += timedelta(**duration)

    def wake(self, agent="main", **duration):
        self.advance(**duration)
        handler = signal.getsignal(signal.SIGTERM)
        try:
            wake(Home(self.shell.home).agent(agent), lambda entry: None)
        finally:
            signal.signal(signal.SIGTERM, handler)
