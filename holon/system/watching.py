"""File events from inotify.

This uses watchdog's inotify layer and not its Observer. The Observer takes a thread for each folder (or, if
recursive, a watch for each folder of every workspace), and holds events back for 500 ms after a file is moved away.
Without threads, the supervisor can also fork its runners itself.
"""

import ctypes
import errno
import os
import sys
from collections.abc import Callable
from pathlib import Path

ANY_OWNER = ""


class Watcher:
    """Where events cannot be had, `polling` is true, `warn` is told once, and the caller must look more often."""

    def __init__(self, warn: Callable[[str], None]) -> None:
        self.polling = sys.platform != "linux"
        self.descriptors: list[int] = []
        self._warn = warn
        self._owners: dict[int, tuple[str, ...]] = {}  # a set for each would take four times the memory
        if not self.polling:
            from watchdog.observers.inotify_c import InotifyFD

            try:
                self._inotify = InotifyFD()
                self.descriptors = [self._inotify._inotify_fd]
            except OSError as error:
                self._fall_back(error.strerror)

    def read(self) -> set[str]:
        """The owners of the folders that have changed; ANY_OWNER if it could be any."""
        concerned: set[str] = set()
        for event in self._inotify.read_events():
            if event.is_ignored:
                concerned.update(self._owners.pop(event.wd, ()))  # the folder is gone, and may be made again
            elif not event.name.startswith(b"."):
                concerned.update(self._owners.get(event.wd, [ANY_OWNER]))  # an overflow belongs to no watch
        return concerned

    def watch(self, folder: Path, owner: str) -> None:
        """Cheap to repeat, which picks up a folder that was made or replaced since."""
        if not self.descriptors:
            return
        from watchdog.observers.inotify_c import InotifyConstants as In
        from watchdog.observers.inotify_c import inotify_add_watch

        changes = In.IN_CREATE | In.IN_DELETE | In.IN_MOVE | In.IN_CLOSE_WRITE | In.IN_ATTRIB | In.IN_MOVE_SELF
        watch = inotify_add_watch(self.descriptors[0], os.fsencode(folder), changes)
        if watch >= 0:
            if owner not in (owners := self._owners.get(watch, ())):
                self._owners[watch] = (*owners, owner)
        elif ctypes.get_errno() in (errno.ENOSPC, errno.ENOMEM):
            self._fall_back("inotify watch limit reached")

    def _fall_back(self, cause: str | None) -> None:
        if not self.polling:
            self._warn(
                f"{cause}; polling instead. To mend it, raise fs.inotify.max_user_watches and max_user_instances"
            )
        self.polling = True
