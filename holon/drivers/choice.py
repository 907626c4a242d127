"""Which driver a home has, and changing it."""

from holon.core.actors import Actor
from holon.core.findings import Finding
from holon.drivers.base import Scheduler
from holon.drivers.cron import Cron
from holon.drivers.daemon import Daemon
from holon.drivers.systemd import Systemd
from holon.home import daemon_code
from holon.home.layout import Home


def current(home: Home) -> str | None:
    """What wakes the agents, in words. Where there are two, the quicker."""
    drivers = (Systemd(home), Daemon(home), Cron(home))
    return next(filter(None, (driver.describe() for driver in drivers)), None)


def install(actor: Actor, scheduler: Scheduler) -> None:
    from holon.drivers.daemon import lifecycle
    from holon.home import skeleton

    actor.require_operator("choose a driver")
    scheduler.check()
    skeleton.set_up_home(scheduler.home)
    if scheduler.runs_the_daemon and not scheduler.is_installed():
        lifecycle.stop(actor, scheduler.home)
    scheduler.install()
    for other in _installed(scheduler.home):  # last, so that a failure leaves the home its driver
        if type(other) is not type(scheduler):
            other.uninstall()


def uninstall(actor: Actor, scheduler: Scheduler) -> bool:
    actor.require_operator("choose a driver")
    return scheduler.uninstall()


def findings(home: Home) -> list[Finding]:
    if driver := current(home):
        outdated = [Finding("warning", "driver", warning)] if (warning := daemon_code.warning(home)) else []
        return [Finding("ok", "driver", driver), *outdated, *scheduler_findings(home)]
    return [
        Finding("warning", "driver", "nothing wakes the agents; type `holon daemon start`"),
        *scheduler_findings(home),
    ]


def scheduler_findings(home: Home) -> list[Finding]:
    """What would go wrong under systemd or cron, though it works from this shell."""
    from holon.drivers.environment import network_settings
    from holon.views import doctor

    installed = _installed(home)
    found = [finding for scheduler in installed for finding in scheduler.findings()]
    for scheduler in installed:
        if lacking := [name for name in network_settings() if f"{name}=" not in scheduler.recorded()]:
            remedy = f"type `holon {type(scheduler).__name__.lower()} install` again"
            found.append(Finding("warning", "driver", f"it lacks this shell's {', '.join(lacking)}; {remedy}"))
    return found + doctor.key_findings(home) if installed else found


def _installed(home: Home) -> list[Scheduler]:
    return [scheduler for scheduler in (Systemd(home), Cron(home)) if scheduler.is_installed()]
