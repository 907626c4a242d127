"""What systemd hands a service and wants to hear from it. Without systemd, all of this does nothing."""

import os
import socket
from contextlib import suppress

FIRST_PASSED_DESCRIPTOR = 3


class Service:
    def __init__(self) -> None:
        """Takes systemd's variables out of the environment, since they are for this process alone."""
        self._address = os.environ.pop("NOTIFY_SOCKET", "")
        is_for_us = os.environ.pop("LISTEN_PID", "") == str(os.getpid())
        count = int(os.environ.pop("LISTEN_FDS", 0)) if is_for_us else 0
        self.sockets = [socket.socket(fileno=FIRST_PASSED_DESCRIPTOR + index) for index in range(count)]

    @property
    def is_managed(self) -> bool:
        return bool(self._address)

    def notify(self, state: str) -> None:
        if self._address:
            with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
                channel.sendto(state.encode(), "\0" + self._address[1:] if self._address[0] == "@" else self._address)
