"""The daemon's sockets, and the child process that serves HTTP on them.

The daemon holds the sockets, so a request that comes while the server restarts waits instead of failing.
"""

import errno
import os
import signal
import socket
import time
from collections.abc import Callable
from contextlib import chdir, suppress

from holon.core.errors import HolonError
from holon.core.settings import DEFAULT_LISTEN, split_address
from holon.drivers import log, processes
from holon.home import address, config, locks
from holon.home.layout import Home, tilde

Serve = Callable[[Home, list[socket.socket]], None]

BACKLOG = 1024
RESTART_SECONDS = 1


class Listeners:
    def __init__(self, home: Home, serve: Serve) -> None:
        self.home = home
        self.serve = serve
        self.pid = 0
        self.started_at = 0.0
        while locks.holder(home.server_lock) is not None:  # a killed daemon's server, about to leave the port
            locks.signal_holder(home.server_lock, signal.SIGKILL)
            time.sleep(0.01)
        self.sockets, listening = _bind(home)
        address.announce(home, listening)
        if listening.trouble:
            log.say(listening.trouble)

    def tend(self) -> float:
        """Keep the server running. Returns how soon to call again, unless a child ends before that."""
        if self.pid and os.waitpid(self.pid, os.WNOHANG)[0]:
            log.say("the HTTP server has died; starting it again")
            self.pid = 0
        if not self.pid:
            if (wait := self.started_at + RESTART_SECONDS - time.monotonic()) > 0:
                return wait
            self.started_at = time.monotonic()
            self.pid = processes.fork_tethered(self._be_server, keep=[listener.fileno() for listener in self.sockets])
        return float("inf")

    def close(self) -> None:
        if self.pid:
            os.kill(self.pid, signal.SIGKILL)  # whatever it has acknowledged is on disk
            os.waitpid(self.pid, 0)
        for listener in self.sockets:
            listener.close()
        self.home.socket.unlink(missing_ok=True)

    def _be_server(self) -> int:
        with locks.lifetime_lock(self.home.server_lock):
            self.serve(self.home, self.sockets)
        return 0


def _bind(home: Home) -> tuple[list[socket.socket], address.Listening]:
    """A port that the user chose must be had. The default one is a convenience, and the rest goes on without it."""
    try:
        chosen = config.read_home_config(home).http.listen
    except HolonError as error:
        return [_unix_socket(home)], address.Listening(trouble=f"not listening on TCP: {error}")
    if chosen == "":
        return [_unix_socket(home)], address.Listening()
    host, port = split_address(chosen or DEFAULT_LISTEN)
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        tcp = socket.create_server((host, port), family=family, backlog=BACKLOG)
    except OSError as error:
        cause = "the port is in use" if error.errno == errno.EADDRINUSE else (error.strerror or "").partition(" (")[0]
        trouble = f"cannot listen on {host}:{port} ({cause}); set another http.listen in {tilde(home.config)}"
        if chosen:
            raise HolonError(trouble) from None
        return [_unix_socket(home)], address.Listening(trouble=f"{trouble}. Until then no callback can arrive")
    tcp.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return [_unix_socket(home), tcp], address.Listening(address.url_of(host, tcp.getsockname()[1]))


def _unix_socket(home: Home) -> socket.socket:
    listener = socket.socket(socket.AF_UNIX)
    with suppress(FileNotFoundError):
        home.socket.unlink()
    with chdir(home.run):  # a socket's path may be only about 100 bytes long
        listener.bind(home.socket.name)
    home.socket.chmod(0o600)
    listener.listen(BACKLOG)
    return listener
