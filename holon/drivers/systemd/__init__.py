"""Waking agents under `systemd --user`, which keeps the daemon running or starts it on demand."""

from holon.core.findings import Finding
from holon.drivers.base import Scheduler
from holon.drivers.systemd.units import Mode, Units
from holon.home.layout import Home
from holon.system import locks


class Systemd(Scheduler):
    runs_the_daemon = True

    def __init__(self, home: Home, wanted: Mode = "daemon") -> None:
        super().__init__(home)
        self.units = Units(home)
        self.wanted = wanted  # by `install`

    def describe(self) -> str | None:
        mode, pid = self.units.mode(), locks.holder(self.home.daemon_lock)
        if mode == "on-demand" and (pid is not None or self.home.handed_over.exists()):
            return "systemd, on demand"
        return f"the daemon under systemd, pid {pid}" if mode and pid is not None else None

    def is_installed(self) -> bool:
        return self.units.mode() is not None

    def recorded(self) -> str:
        return "".join([*self.units.installed().values(), self.units.installed_secrets()])

    def check(self) -> None:
        from holon.drivers.systemd import manager

        self.units.render(self.wanted)
        manager.require_manager()

    def install(self) -> None:
        from holon.drivers.systemd import manager

        manager.install(self.units, self.wanted)

    def uninstall(self) -> bool:
        from holon.drivers.systemd import manager

        return manager.uninstall(self.units)

    def findings(self) -> list[Finding]:
        from holon.drivers.systemd import handover, manager

        found = [
            Finding("problem", "systemd", f"{name} has failed; see `systemctl --user status {name}`")
            for name, state in manager.states(self.units).items()
            if state == "failed"
        ]
        warnings = [manager.lingering_warning()]
        if self.units.mode() == "on-demand":
            warnings.append(handover.folders_to_watch(self.home)[1])
        return found + [Finding("warning", "systemd", warning) for warning in warnings if warning]
