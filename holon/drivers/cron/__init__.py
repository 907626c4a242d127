"""Waking agents from cron, which runs `holon tick` each minute."""

from holon.drivers.base import Scheduler


class Cron(Scheduler):
    def describe(self) -> str | None:
        return "cron, each minute" if self.is_installed() else None

    def is_installed(self) -> bool:
        return self.home.cron_launcher.exists()

    def recorded(self) -> str:
        return self.home.cron_launcher.read_text(errors="replace")

    def check(self) -> None:
        from holon.drivers.cron import crontab

        crontab.block(self.home)
        crontab.require_cron()

    def install(self) -> None:
        from holon.drivers.cron import crontab

        crontab.install(self.home)

    def uninstall(self) -> bool:
        from holon.drivers.cron import crontab

        return crontab.uninstall(self.home)
