"""Which driver a home has."""

from holon.drivers.systemd.units import Units
from holon.home.layout import Home
from holon.system import locks


def current(home: Home) -> str | None:
    """What wakes the agents, in words. This starts no process."""
    pid, mode = locks.holder(home.daemon_lock), Units(home).mode()
    if mode == "on-demand" and (pid is not None or home.handed_over.exists()):
        return "systemd, on demand"
    if pid is not None:
        return f"the daemon{' under systemd' if mode else ''}, pid {pid}"
    return "cron, each minute" if home.cron_launcher.exists() else None
