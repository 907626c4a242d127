"""Installing one driver in place of another."""

from holon.drivers import cron
from holon.drivers.daemon import lifecycle
from holon.drivers.systemd import manager
from holon.drivers.systemd.units import Mode, Units
from holon.home import skeleton
from holon.home.layout import Home
from holon.work import authority


def use_systemd(home: Home, mode: Mode) -> None:
    authority.require_operator("choose a driver")
    units = Units(home)
    units.render(mode)  # whatever can be refused is, before anything is undone
    manager.require_manager()
    skeleton.set_up_home(home)
    if home.cron_launcher.exists():
        cron.uninstall(home)
    if not units.mode():
        lifecycle.stop(home)
    manager.install(units, mode)


def use_cron(home: Home) -> None:
    authority.require_operator("choose a driver")
    cron.block(home)
    cron.require_cron()
    skeleton.set_up_home(home)
    cron.install(home)
    manager.uninstall(Units(home))
