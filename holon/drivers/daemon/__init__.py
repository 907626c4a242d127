"""Waking agents from a resident supervisor."""

from holon.drivers.base import Driver
from holon.system import locks


class Daemon(Driver):
    def describe(self) -> str | None:
        pid = locks.holder(self.home.daemon_lock)
        return None if pid is None else f"the daemon, pid {pid}"
