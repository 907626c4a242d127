"""File events, as hints to look at an agent.

This uses watchdog's inotify layer and not its Observer. The Observer takes a thread for each folder (or, if
recursive, a watch for each folder of every workspace), and holds events back for 500 ms after a file is moved away.
Without threads, the supervisor can also fork its runners itself.
"""

import ctypes
import errno
import os
import sys
from pathlib import Path

from holon.drivers import log
from holon.home.layout import Agent, Home

EVERY_AGENT = ""


class Watcher:
    """Where events cannot be had, `polling` is true and the supervisor looks more often instead."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self.polling = sys.platform != "linux"
        self.descriptors: list[int] = []
        self._owners: dict[int, str] = {}
        if not self.polling:
            from watchdog.observers.inotify_c import InotifyFD

            try:
                self._inotify = InotifyFD()
                self.descriptors = [self._inotify._inotify_fd]
            except OSError as error:
                self._fall_back(error.strerror)

    def watch_home(self) -> None:
        for folder in (self.home.path, self.home.agents):
            self._watch(folder, EVERY_AGENT)

    def watch(self, agent: Agent) -> None:
        """Cheap to repeat, which picks up folders that were made or replaced since."""
        for folder in (agent.path, agent.inbox, agent.work_items, agent.timers, agent.briefs):
            self._watch(folder, agent.name)

    def read(self) -> set[str]:
        """The agents that the pending events concern; EVERY_AGENT if it could be any."""
        concerned = set()
        for event in self._inotify.read_events():
            if event.is_ignored:
                self._owners.pop(event.wd, None)
            elif not event.name.startswith(b"."):
                concerned.add(self._owners.get(event.wd, EVERY_AGENT))  # an overflow belongs to no watch
        return concerned

    def _watch(self, folder: Path, owner: str) -> None:
        if not self.descriptors:
            return
        from watchdog.observers.inotify_c import InotifyConstants as In
        from watchdog.observers.inotify_c import inotify_add_watch

        changes = In.IN_CREATE | In.IN_DELETE | In.IN_MOVE | In.IN_CLOSE_WRITE | In.IN_ATTRIB
        watch = inotify_add_watch(self.descriptors[0], os.fsencode(folder), changes)
        if watch >= 0:
            self._owners[watch] = owner
        elif ctypes.get_errno() in (errno.ENOSPC, errno.ENOMEM):
            self._fall_back("inotify watch limit reached")

    def _fall_back(self, cause: str | None) -> None:
        if not self.polling:
            log.say(f"{cause}; polling instead. To mend it, raise fs.inotify.max_user_watches and max_user_instances")
        self.polling = True
