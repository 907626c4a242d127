"""The daemon's sockets, and the child process that serves HTTP on them.

The daemon holds the sockets, so a request that comes while the server restarts waits instead of failing.
"""

import errno
import os
import select
import signal
import socket
import time
from collections.abc import Callable
from contextlib import chdir

from holon.core.errors import HolonError
from holon.core.settings import DEFAULT_LISTEN, split_address
from holon.drivers import log
from holon.drivers.systemd.service import Service
from holon.home import address, config
from holon.home.layout import Home, tilde
from holon.system import locks, processes

Serve = Callable[[Home, list[socket.socket], bool], None]  # the last says whether to exit when idle

BACKLOG = 1024
RESTART_SECONDS = 1


class Listeners:
    def __init__(self, home: Home, serve: Serve, service: Service, *, on_demand: bool) -> None:
        self.home = home
        self.serve = serve
        self.on_demand = on_demand
        passed_unix = [listener for listener in service.sockets if listener.family == socket.AF_UNIX]
        passed_tcp = [listener for listener in service.sockets if listener.family != socket.AF_UNIX]
        self.owns_socket_file = not passed_unix
        self.pid = 0
        self.started_at = 0.0
        while locks.holder(home.server_lock) is not None:  # a killed daemon's server, about to leave the port
            locks.signal_holder(home.server_lock, signal.SIGKILL)
            time.sleep(0.01)
        tcp, listening = _tcp_socket(home, passed_tcp, must_start=service.is_managed)
        self.sockets = (passed_unix or [_unix_socket(home)]) + tcp
        address.announce(home, listening)
        if listening.trouble:
            log.say(listening.trouble)

    @property
    def unattended(self) -> list[int]:
        """The descriptors on which a connection is a reason to call `tend`."""
        is_ready = not self.pid and time.monotonic() >= self.started_at + RESTART_SECONDS
        return [listener.fileno() for listener in self.sockets] if is_ready else []

    def tend(self) -> float:
        """Have a server running, or on demand only if someone is waiting. Returns how soon to call again."""
        if self.pid and (reaped := os.waitpid(self.pid, os.WNOHANG))[0]:
            self.pid = 0
            if reaped[1]:
                log.say("the HTTP server has died; starting it again")
        if not self.pid:
            if (wait := self.started_at + RESTART_SECONDS - time.monotonic()) > 0:
                return wait
            if not self.on_demand or select.select(self.sockets, [], [], 0)[0]:
                self.started_at = time.monotonic()
                self.pid = processes.fork_tethered(self._be_server, [listener.fileno() for listener in self.sockets])
        return float("inf")

    def close(self) -> None:
        if self.pid:
            os.kill(self.pid, signal.SIGKILL)  # whatever it has acknowledged is on disk
            os.waitpid(self.pid, 0)
        for listener in self.sockets:
            listener.close()
        if self.owns_socket_file and not locks.is_lost(self.home.daemon_lock):  # or it may be a new daemon's
            self.home.socket.unlink(missing_ok=True)

    def _be_server(self) -> int:
        with locks.lifetime_lock(self.home.server_lock):
            self.serve(self.home, self.sockets, self.on_demand)
        return 0


def _tcp_socket(
    home: Home, passed: list[socket.socket], must_start: bool
) -> tuple[list[socket.socket], address.Listening]:
    """A port that the user chose must be had, unless nobody is there to be told. The default one is a convenience."""
    if passed:
        return passed, address.Listening(address.url_of(*passed[0].getsockname()[:2]))
    try:
        chosen = config.read_home_config(home).http.listen
    except HolonError as error:
        return [], address.Listening(trouble=f"not listening on TCP: {error}")
    if chosen == "":
        return [], address.Listening()
    host, port = split_address(chosen or DEFAULT_LISTEN)
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        tcp = socket.create_server((host, port), family=family, backlog=BACKLOG)
    except OSError as error:
        cause = "the port is in use" if error.errno == errno.EADDRINUSE else (error.strerror or "").partition(" (")[0]
        trouble = f"cannot listen on {host}:{port} ({cause}); set another http.listen in {tilde(home.config)}"
        if chosen and not must_start:
            raise HolonError(trouble) from None
        return [], address.Listening(trouble=f"{trouble}. Until then no callback can arrive")
    tcp.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return [tcp], address.Listening(address.url_of(host, tcp.getsockname()[1]))


def _unix_socket(home: Home) -> socket.socket:
    listener = socket.socket(socket.AF_UNIX)
    home.socket.unlink(missing_ok=True)
    with chdir(home.run):  # a socket's path may be only about 100 bytes long
        listener.bind(home.socket.name)
    home.socket.chmod(0o600)
    listener.listen(BACKLOG)
    return listener
