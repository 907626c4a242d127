"""Waking agents from cron, which runs `holon tick` each minute."""

import os

from holon.core.errors import HolonError
from holon.core.findings import Finding
from holon.drivers.base import Scheduler


class Cron(Scheduler):
    def describe(self) -> str | None:
        return "cron, each minute" if self.is_installed() and not self._other_home() else None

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

    def findings(self) -> list[Finding]:
        """The launcher travels with a home that is moved, copied or restored, and the crontab does not."""
        import shlex

        from holon.drivers.cron import crontab

        other = self._other_home()
        try:
            crontab.require_cron()
            if not other and crontab.installed_block(self.home):
                return []
        except HolonError as error:
            return [Finding("warning", "driver", str(error))]
        text = "cron does not tick this home; type `holon cron install`"
        if other and not os.path.exists(other):
            text += f", and `holon --home {shlex.quote(other)} cron uninstall` for the place that it was moved from"
        return [Finding("warning", "driver", text)]

    def _other_home(self) -> str | None:
        """The home that the launcher ticks, if that is not this one."""
        import shlex

        try:
            *_, option, path, _ = shlex.split(self.recorded())
        except ValueError:
            return None
        return path if option == "--home" and os.path.realpath(path) != os.path.realpath(self.home.path) else None
