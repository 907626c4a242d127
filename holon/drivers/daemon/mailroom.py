"""The supervisor's care for the channels. In a home without any, it imports and reads next to nothing."""

from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from holon.drivers import log
from holon.home import config
from holon.home.layout import Home
from holon.system import clock
from holon.system.watching import Watcher

if TYPE_CHECKING:
    from holon.drivers.couriers import Couriers

CHANNELS = "(channels)"  # stands where an agent's name would
AFTER_AN_ERROR = timedelta(seconds=30)


class Mailroom:
    def __init__(self, home: Home, watcher: Watcher, *, listens: bool) -> None:
        self.home = home
        self.watcher = watcher
        self.listens = listens
        self.due_at: datetime | None = None
        self._couriers: Couriers | None = None

    @property
    def is_busy(self) -> bool:
        return self._couriers is not None and bool(self._couriers.pids)

    def tend(self, *, is_hinted: bool) -> None:
        has_ended = self._couriers is not None and bool(self._couriers.reap())
        if not (is_hinted or has_ended or (self.due_at and self.due_at <= clock.now())):
            return
        try:
            if self._couriers or config.may_have_channels(self.home):
                self._look()
        except OSError as error:
            log.say(f"channels: {error}")
            self.due_at = clock.now() + AFTER_AN_ERROR

    def _look(self) -> None:
        from holon.drivers.couriers import Couriers
        from holon.home.postboxes import Postbox, channels_of

        for box in (Postbox(self.home, name) for name in channels_of(self.home)):
            if not box.outbox.is_dir():
                box.make()
            self.watcher.watch(box.outbox, CHANNELS)
        self._couriers = self._couriers or Couriers(self.home)
        self.due_at = self._couriers.tend(listens=self.listens)
