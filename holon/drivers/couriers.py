"""Sending and polling for each channel, in forked processes, so that one which hangs holds up nothing else."""

import os
import signal
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from typing import Literal

from holon.channels import health, receiving, sending
from holon.core.channel_settings import ChannelSettings
from holon.core.errors import HolonError, explain
from holon.drivers import log
from holon.home import config, postboxes
from holon.home.layout import Home
from holon.home.postboxes import Postbox
from holon.system import clock, locks, processes

Errand = Literal["send", "poll", "listen"]

LONG_POLL = 25  # seconds
SHORTEST_POLL = 0.5  # seconds, in case a service does not wait as it is asked to
RESPITE = timedelta(seconds=2)  # after a process has failed, or while another has the lock


class Couriers:
    def __init__(self, home: Home) -> None:
        self.home = home
        self.pids: dict[tuple[str, Errand], int] = {}
        self._not_before: dict[tuple[str, Errand], datetime] = {}
        self._listening_with: dict[str, int] = {}
        self._tried: set[str] = set()

    def send_what_is_new(self) -> None:
        """For one pass, in which a channel that has failed is not tried again."""
        for name, settings in postboxes.save_settings(self.home).items():
            box = Postbox(self.home, name)
            has_failed = name in self._tried and (box.sending().failures or (name, "send") in self._not_before)
            if not has_failed and (due := sending.due_at(box, is_impatient=True)) and due <= clock.now():
                self._tried.add(name)
                self._start(box, "send", settings, is_impatient=True)

    def poll_now(self) -> None:
        for name, settings in _open_to_messages(self.home).items():
            box = Postbox(self.home, name)
            if not health.held_until(box.receiving(), is_impatient=True):
                self._start(box, "poll", settings)

    def tend(self, *, listens: bool) -> datetime | None:
        """Start what is due, and give the time at which more will be. Without `listens`, nothing stays."""
        times = []
        for name, settings in postboxes.save_settings(self.home).items():
            box = Postbox(self.home, name)
            times.append(self._start_if_due(box, "send", settings, sending.due_at(box)))
        channels = _open_to_messages(self.home)
        self._dismiss_outdated_listeners(channels)
        for name, settings in channels.items():
            box = Postbox(self.home, name)
            due = clock.now() if listens else receiving.due_at(box)
            times.append(self._start_if_due(box, "listen" if listens else "poll", settings, due))
        return min(filter(None, times), default=None)

    def reap(self) -> list[Errand]:
        ended: list[Errand] = []
        for key, pid in list(self.pids.items()):
            if (reaped := os.waitpid(pid, os.WNOHANG))[0]:
                del self.pids[key]
                ended.append(key[1])
                if reaped[1] or key[1] == "listen":
                    self._not_before[key] = clock.now() + RESPITE
        return ended

    def _start_if_due(
        self, box: Postbox, errand: Errand, settings: ChannelSettings, due: datetime | None
    ) -> datetime | None:
        if due is None or (box.name, errand) in self.pids:
            return None
        now = clock.now()
        due = max(due, min(self._not_before.get((box.name, errand), due), now + RESPITE))
        if due > now:
            return due
        return None if self._start(box, errand, settings) else now + RESPITE

    def _start(self, box: Postbox, errand: Errand, settings: ChannelSettings, *, is_impatient: bool = False) -> bool:
        lock = box.sending_lock if errand == "send" else box.receiving_lock
        if (box.name, errand) in self.pids or locks.holder(lock) is not None:
            return False
        if errand == "listen":
            self._listening_with[box.name] = _mark_of(self.home, settings)
            pid = processes.fork_tethered(lambda: _listen(box, settings), [])
        elif errand == "poll":
            pid = processes.fork(lambda: _run(box, partial(receiving.poll, box, settings)))
        else:
            pid = processes.fork(lambda: _run(box, lambda: sending.send_owed(box, settings, is_impatient=is_impatient)))
        self.pids[box.name, errand] = pid
        return True

    def _dismiss_outdated_listeners(self, channels: dict[str, ChannelSettings]) -> None:
        """At once, since someone may have been taken out of `allow`."""
        for (name, errand), pid in list(self.pids.items()):
            mark = _mark_of(self.home, channels[name]) if name in channels else None
            if errand == "listen" and mark != self._listening_with[name]:
                os.kill(pid, signal.SIGKILL)
                os.waitpid(self.pids.pop((name, errand)), 0)


def eager_pause(home: Home) -> float | None:
    """The seconds between polls, if a channel expects a message soon and no daemon listens for it."""
    boxes = (Postbox(home, name) for name in _open_to_messages(home))
    is_eager = any(receiving.is_eager(box) and locks.holder(box.receiving_lock) is None for box in boxes)
    return receiving.POLL_EAGERLY_EVERY.total_seconds() if is_eager else None


def _open_to_messages(home: Home) -> dict[str, ChannelSettings]:
    """There are none while config.toml cannot be read, since it says who may speak. The service keeps the messages."""
    try:
        return {name: settings for name, settings in config.read_home_config(home).channels.items() if settings.allow}
    except HolonError:
        return {}


def _mark_of(home: Home, settings: ChannelSettings) -> int:
    """Changes when a listener has to be started afresh."""
    token = None
    with suppress(HolonError):
        token = config.read_variables(home).get(settings.token_env)
    return zlib.crc32(ascii((settings, token)).encode())


def _listen(box: Postbox, settings: ChannelSettings) -> int:
    wait = 0  # the first poll is a quick one, so that the end of an outage shows at once
    while True:
        began = time.monotonic()
        if status := _run(box, partial(receiving.poll, box, settings, wait)):
            return status
        progress = box.receiving()
        wait = 0 if progress.failures else LONG_POLL
        if held_until := health.held_until(progress):
            pause = (held_until - clock.now()).total_seconds()
        else:
            pause = began + SHORTEST_POLL - time.monotonic()
        time.sleep(max(pause, 0))


def _run(box: Postbox, work: Callable[[], object]) -> int:
    was_failing = box.reported.exists()
    try:
        work()
    except (HolonError, OSError) as error:
        log.say(f"channel {box.name}: {explain(error)}")
        return 1
    if box.reported.exists() and not was_failing:
        log.say(f"channel {box.name} keeps failing: {box.sending().failure or box.receiving().failure}")
    return 0
