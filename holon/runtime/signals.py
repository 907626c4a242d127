"""The two signals that a runner obeys. Neither interrupts a change; only a wait that was marked as breakable."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager

from holon.work.control import LOOK_UP


class Interrupted(BaseException):
    """A wait was broken off; the journal says what to do next."""


class Signals:
    def __init__(self) -> None:
        self.leaving = False  # SIGTERM: leave at the next step, with the turn paused
        self._look_up = False
        self._breakable = False
        signal.signal(signal.SIGTERM, self._on_leave)
        signal.signal(LOOK_UP, self._on_look_up)

    def _on_leave(self, *_: object) -> None:
        self.leaving = True

    def _on_look_up(self, *_: object) -> None:
        self._look_up = True
        if self._breakable:
            self._break()

    def _break(self) -> None:
        self._look_up = self._breakable = False
        raise Interrupted

    @contextmanager
    def breakable(self) -> Iterator[None]:
        self._breakable = True
        try:
            if self._look_up:
                self._break()
            yield
        finally:
            self._breakable = False

    def sleep(self, seconds: float) -> None:
        if self.leaving:
            raise Interrupted
        with self.breakable():
            time.sleep(seconds)
