"""Installing one driver in place of another."""

from holon.drivers import cron, daemon, systemd
from holon.drivers.units import Mode, Units
from holon.home.layout import Home
from holon.ops import agents, authority


def use_systemd(home: Home, mode: Mode) -> None:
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
    authority.require_operator("choose a driver")
    cron.block(home)
    cron.require_cron()
    agents.set_up_home(home)
    cron.install(home)
    systemd.uninstall(Units(home))
