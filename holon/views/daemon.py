"""Whether the daemon runs, and where it listens."""

from pathlib import Path

from holon.home import address
from holon.home.layout import Home
from holon.system import locks
from holon.views.base import Info


class DaemonStatus(Info, kw_only=True):
    running: bool
    pid: int | None
    socket: Path | None
    url: str | None
    home: Path
    driver: str | None


def daemon_status(home: Home, driver: str | None) -> DaemonStatus:
    pid, listening = locks.holder(home.daemon_lock), address.listening(home)
    return DaemonStatus(
        running=pid is not None,
        pid=pid,
        socket=None if pid is None else home.socket,
        url=listening.url if listening else None,
        home=home.path,
        driver=driver,
    )
