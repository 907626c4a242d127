"""Which driver a home has, and switching between them."""

from holon.drivers import daemon
from holon.drivers.units import Mode, Units
from holon.home.layout import Home
from holon.ops import agents, authority


def current(home: Home) -> str | None:
    """What wakes the agents, in words. This starts no process."""
    pid, mode = daemon.pid_of(home), Units(home).mode()
    if mode == "on-demand" and (pid is not None or home.handed_over.exists()):
        return "systemd, on demand"
    if pid is not None:
        return f"the daemon{' under systemd' if mode else ''}, pid {pid}"
    return "cron, each minute" if home.cron_launcher.exists() else None


def use_systemd(home: Home, mode: Mode) -> None:
    from holon.drivers import cron, systemd

    authority.require_operator("choose a driver")
    units = Units(home)
    units.render(mode)  # whatever can be refused is, before anything is undone
    systemd.require_manager()
    agents.set_up_home(home)
    if home.cron_launcher.exists():
        cron.uninstall(home)
    if not units.mode():
        daemon.stop(home)
    systemd.install(units, mode)


def use_cron(home: Home) -> None:
    from holon.drivers import cron, systemd

    authority.require_operator("choose a driver")
    cron.block(home)
    cron.require_cron()
    agents.set_up_home(home)
    cron.install(home)
    systemd.uninstall(Units(home))
