"""Starting, finding and stopping the supervisor's process. Its lock is the only record that it runs."""

import os
import signal
import time
from contextlib import closing
from importlib import import_module
from typing import TYPE_CHECKING

from holon.core.actors import CALLER, Actor
from holon.core.errors import HolonError
from holon.drivers import log
from holon.drivers.systemd.units import Units
from holon.home import skeleton
from holon.home.layout import Home, tilde
from holon.system import locks
from holon.tasks.environment import HOLON

if TYPE_CHECKING:
    from holon.drivers.daemon.listeners import Serve

STOPPING_SECONDS = 30


def pid_of(home: Home) -> int | None:
    return locks.holder(home.daemon_lock)


def run(home: Home, serve: "Serve", ready_descriptor: int | None = None, *, on_demand: bool = False) -> None:
    """Be the daemon. A line on `ready_descriptor` tells `start` that we are up."""
    from holon.drivers.daemon.listeners import Listeners
    from holon.drivers.daemon.supervisor import Supervisor
    from holon.drivers.daemon.upgrade import Upgrade
    from holon.drivers.systemd.service import Service

    def on_ready() -> None:
        service.notify("READY=1")
        if not on_demand:
            log.say(f"daemon started, pid {os.getpid()}")
        if ready_descriptor is not None:
            os.write(ready_descriptor, b"\n")
            os.close(ready_descriptor)

    os.environ.pop(CALLER, None)  # whoever started it, the daemon is the operator's
    service, units = Service(), Units(home)
    if service.is_managed and units.mode() and not home.path.exists():  # an empty one must not take its place
        service.notify("READY=1")
        _leave(units)
        return
    skeleton.set_up_home(home)
    if service.is_managed:
        log.to_journal_and_file(home)
    elif units.mode() or on_demand:
        raise HolonError("systemd runs this home's daemon once its units are installed; use `holon daemon start`")
    with locks.lifetime_lock(home.daemon_lock) as won, locks.patience():
        if not won:
            raise HolonError(f"the daemon is running already, pid {pid_of(home)}; `holon daemon stop` ends it")
        upgrade = Upgrade(home)
        with closing(Listeners(home, serve, service, on_demand=on_demand)) as listeners:
            supervisor = Supervisor(home, listeners, service)
            supervisor.run(on_ready, upgrade.has_come)
        if locks.is_lost(home.daemon_lock):
            _leave(units)
            return
        if upgrade.is_ready and not supervisor.stopping:
            upgrade.restart(is_managed=service.is_managed)
        if not on_demand:
            log.say("daemon stopped")


def _leave(units: Units) -> None:
    """It does not go on with what lies at the path now, which may be half of a backup."""
    news = f"the daemon has stopped, since {tilde(units.home.path)} was moved, removed or replaced"
    log.say_in_both(units.home, f"{news}; type `holon daemon start` when the home is ready")
    if units.mode():
        from holon.drivers.systemd import manager

        signal.signal(signal.SIGTERM, signal.SIG_IGN)  # which systemd is about to send
        manager.stop(units, "--no-block")


def try_out() -> None:
    """Fails if this installation lacks something that a daemon needs."""
    from holon.drivers.warmth import MODULES

    for module in ("holon.drivers.daemon.supervisor", "holon.drivers.daemon.upgrade", "holon.api.server", *MODULES):
        import_module(module)


def start(home: Home) -> bool:
    """Return once a daemon is ready, and say whether it is a new one."""
    was_running = pid_of(home) is not None
    if (units := Units(home)).mode():
        from holon.drivers.systemd import manager

        manager.start(units)
        return not was_running
    return not was_running and _spawn(home)


def _spawn(home: Home) -> bool:
    skeleton.set_up_home(home)
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            os.setsid()
            os.chdir("/")
            log.detach(home)
            os.dup2(writing, 3)
            os.set_inheritable(3, True)
            os.closerange(4, 1024)
            os.execv(HOLON[0], [*HOLON, "--home", str(home.path), "daemon", "run", "--ready-fd", "3"])
        finally:
            os._exit(1)
    os.close(writing)
    is_ready = os.read(reading, 1)
    os.close(reading)
    if not is_ready:
        os.waitpid(child, 0)
    if (pid := pid_of(home)) is None:
        raise HolonError(f"the daemon did not start: {log.last_line(home)}")
    return pid == child


def restart(actor: Actor, home: Home) -> bool:
    actor.require_operator("restart the daemon")
    stop(actor, home)
    return start(home)


def stop(actor: Actor, home: Home) -> bool:
    """Return once it has gone, and say whether there was one."""
    actor.require_operator("stop the daemon")
    pid = pid_of(home)
    if (units := Units(home)).mode():
        from holon.drivers.systemd import manager

        manager.stop(units)
        return pid is not None or units.mode() == "on-demand"
    if pid is None:
        return False
    locks.signal_holder(home.daemon_lock, signal.SIGTERM)
    deadline = time.monotonic() + STOPPING_SECONDS
    while pid_of(home) == pid:
        if time.monotonic() > deadline:
            raise HolonError(f"the daemon has not stopped in {STOPPING_SECONDS} s; `kill -9 {pid}` loses nothing")
        time.sleep(0.01)
    return True
