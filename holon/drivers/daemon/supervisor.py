"""The daemon's loop: wait for a file event, a due time or a runner's end, and wake the agents that need it."""

import os
import select
import signal
import time
from collections.abc import Callable
from datetime import datetime

from holon.core.names import is_name
from holon.drivers import log
from holon.drivers.daemon.alarms import Alarms
from holon.drivers.daemon.listeners import Listeners
from holon.drivers.daemon.mailroom import CHANNELS, Mailroom
from holon.drivers.runners import Runners
from holon.drivers.systemd.handover import hand_over
from holon.drivers.systemd.service import Service
from holon.drivers.warmth import follow_spending, warm_up
from holon.home import config, ephemeral
from holon.home.layout import Agent, Home
from holon.system import locks
from holon.system.watching import ANY_OWNER, Watcher
from holon.work import waking
from holon.work.waking import note as notes
from holon.work.waking.files import folders_of_patterns, watched_folders

# In seconds.
RESCAN = 60  # events are only hints
RESCAN_PER_AGENT = 0.6  # so that a large home costs no more while idle
POLLING_RESCAN = 1
LONGEST_SLEEP = 10  # sleep is measured on a clock that knows nothing of suspend or of the date being set
KEEPER_CHECK = 5  # a keeper that is killed rings no bell
BUSY_CHECK = 0.25  # for a runner that is not our child
LONGEST_BACKOFF = 60
LINGER = 1  # on demand, before leaving

PERSISTENT_FAILURES = 3
EVERY_AGENT = ANY_OWNER  # a hint that may concern any agent


class Supervisor:
    def __init__(self, home: Home, listeners: Listeners, service: Service) -> None:
        self.home = home
        self.listeners = listeners
        self.service = service
        self.watcher = Watcher(log.say)
        self.runners = Runners("progress")
        self.mailroom = Mailroom(home, self.watcher, listens=not listeners.on_demand)
        self.hints: set[str] = {EVERY_AGENT}
        self.queue: dict[str, None] = {}  # first come, first woken
        self.alarms = Alarms()
        self.failures: dict[str, int] = {}
        self.rescan_at = 0.0
        self.most_runners = 1
        self.busy_at = time.monotonic()
        self.stopping = False

    def run(self, on_ready: Callable[[], None], is_outdated: Callable[[], bool]) -> None:
        signals, wakeup = os.pipe()
        os.set_blocking(wakeup, False)
        signal.set_wakeup_fd(wakeup, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, self._on_stop)
        if not self.listeners.on_demand:
            warm_up(self.home)
        self.watcher.watch(self.home.daemon_lock, EVERY_AGENT)  # to hear at once when a backup replaces it
        on_ready()
        while not (self.stopping or locks.is_lost(self.home.daemon_lock) or is_outdated() or self._has_handed_over()):
            self.service.notify("WATCHDOG=1")
            self._reap()
            self._look_around()
            self._start_runners()
            seconds = min(self.listeners.tend(), self._time_to_sleep())
            sources = [signals, *self.watcher.descriptors, *self.listeners.unattended]
            readable, _, _ = select.select(sources, [], [], seconds)
            if signals in readable:
                os.read(signals, 4096)
            if set(readable) & set(self.watcher.descriptors):
                self.hints |= self.watcher.read()
        self.runners.dismiss()

    def _has_handed_over(self) -> bool:
        """On demand: once all has been quiet for a while, have systemd watch, and look a last time."""
        if not self.listeners.on_demand:
            return False
        has_child = self.runners.pids or self.listeners.pid or self.mailroom.is_busy
        if has_child or self.queue or any(map(self._is_running, self.alarms.times)):
            self.busy_at = time.monotonic()
        if time.monotonic() < self.busy_at + LINGER:
            return False
        if (due := self._due_times()) is not None:
            hand_over(self.home, due)
            self.home.bell.unlink(missing_ok=True)
            if due == self._due_times():
                return True
        self.hints.add(EVERY_AGENT)
        self.busy_at = time.monotonic()
        return False

    def _is_running(self, name: str) -> bool:
        return locks.holder(Agent(self.home, name).run_lock) is not None

    def _due_times(self) -> dict[str, datetime] | None:
        """None if an agent needs a wake, now or too soon to leave. One that keeps failing waits for the safety tick."""
        due = {}
        for agent in self.home.all_agents():
            if self.failures.get(agent.name, 0) < PERSISTENT_FAILURES:
                note = waking.asleep(agent)
                if note is None:
                    return None
                if due_at := note.agenda.wake_at:
                    due[agent.name] = due_at
        self.mailroom.tend(is_hinted=True)
        if self.mailroom.due_at:
            due[CHANNELS] = self.mailroom.due_at
        is_too_soon = any(at.timestamp() < time.time() + LINGER for at in due.values())
        return None if is_too_soon or self.mailroom.is_busy else due

    def _on_stop(self, *_: object) -> None:
        self.stopping = True

    def _reap(self) -> None:
        if ended := self.runners.reap():
            follow_spending(self.home)
        for name, status in ended.items():
            if status < 0:
                log.say(f"{name}: its runner was killed by signal {-status}")
            self.busy_at = time.monotonic()
            if status == 0:
                self.failures.pop(name, None)
                self.hints.add(name)
            else:
                self._back_off(name)

    def _back_off(self, name: str) -> None:
        self.failures[name] = self.failures.get(name, 0) + 1
        self.alarms.set_for(name, time.time() + min(0.05 * 2 ** min(self.failures[name], 20), LONGEST_BACKOFF))

    def _look_around(self) -> None:
        now = time.time()
        names = self.hints - self.failures.keys()  # a failing wake's own writes must not cut its back-off short
        is_rescan = EVERY_AGENT in self.hints or time.monotonic() >= self.rescan_at
        if is_rescan:
            for folder in (self.home.path, self.home.agents):
                self.watcher.watch(folder, EVERY_AGENT)
            everyone = set(self.home.agent_names())
            names |= everyone - self.failures.keys()
            self.most_runners = config.parallel_agents(self.home)
            period = POLLING_RESCAN if self.watcher.polling else max(RESCAN, RESCAN_PER_AGENT * len(everyone))
            self.rescan_at = time.monotonic() + period
            log.rotate(self.home)
            if ephemeral.folders(self.home):
                from holon.admin import ephemeral_agents

                ephemeral_agents.clear_abandoned(self.home, log.say)
        names.update(self.alarms.take_due(now))
        # A back-off can seem this long only if the clock has been set back.
        names |= {name for name in self.failures if self.alarms.times.get(name, now) > now + LONGEST_BACKOFF}
        self.mailroom.tend(is_hinted=is_rescan or CHANNELS in self.hints)
        self.hints = set()
        for name in sorted(filter(is_name, names - self.runners.pids.keys())):
            self.alarms.cancel(name)
            try:
                self._look(Agent(self.home, name))
            except (OSError, ValueError) as error:
                log.say(f"{name}: {error}")
                self._back_off(name)

    def _look(self, agent: Agent) -> None:
        left = notes.read(agent)
        for folder in (*watched_folders([agent]), *folders_of_patterns(left.also if left else [])):
            self.watcher.watch(folder, agent.name)
        if not agent.path.is_dir():
            self.failures.pop(agent.name, None)
        elif locks.holder(agent.run_lock) is not None:
            self.alarms.set_for(agent.name, time.time() + BUSY_CHECK)
        elif note := waking.asleep(agent):
            self.failures.pop(agent.name, None)
            times = [note.agenda.wake_at.timestamp()] if note.agenda.wake_at else []
            if note.agenda.tasks or note.agenda.chores:
                times.append(time.time() + KEEPER_CHECK)
            if times:
                self.alarms.set_for(agent.name, min(times))
        else:
            self.queue[agent.name] = None

    def _start_runners(self) -> None:
        while self.queue and len(self.runners.pids) < self.most_runners:
            name = next(iter(self.queue))
            del self.queue[name]
            try:
                self.runners.start(Agent(self.home, name))
            except OSError as error:
                log.say(f"{name}: cannot start a runner: {error.strerror}")
                self._back_off(name)
        if not (self.runners.pids or self.listeners.on_demand):
            self.runners.keep_one_ready(self.home)

    def _time_to_sleep(self) -> float:
        next_letter = self.mailroom.due_at.timestamp() if self.mailroom.due_at else float("inf")
        next_look = min(next_letter, self.alarms.none_before) - time.time()
        return max(
            0, min(next_look, self.rescan_at - time.monotonic(), LINGER if self.listeners.on_demand else LONGEST_SLEEP)
        )
