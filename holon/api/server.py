"""uvicorn, on sockets that someone else has bound."""

import asyncio
import gc
import resource
import socket
import time

import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from holon.api.app import application
from holon.home.layout import Home

HEADER_SECONDS = 30
LARGEST_HEADERS = 16 * 1024
IDLE_SECONDS = 3
USUAL_GC_THRESHOLD = 2000


class Protocol(H11Protocol):
    """uvicorn would wait for ever for a request's headers, and idle connections would use up the descriptors."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.loop.call_later(HEADER_SECONDS, self._close_if_idle)

    def _close_if_idle(self) -> None:
        if self.cycle is None or self.cycle.response_complete:
            self.transport.close()
        elif not self.transport.is_closing():
            self.loop.call_later(HEADER_SECONDS, self._close_if_idle)


class Server(uvicorn.Server):
    async def main_loop(self) -> None:
        """uvicorn's own looks up ten times a second, which would be nearly all that an idle daemon does."""
        while not await self.on_tick(0):
            await asyncio.sleep(1)


class ServerUntilIdle(uvicorn.Server):
    busy_at = 0.0
    requests = -1

    async def on_tick(self, counter: int) -> bool:
        if self.server_state.connections or self.server_state.total_requests != self.requests:
            self.busy_at, self.requests = time.monotonic(), self.server_state.total_requests
        return await super().on_tick(counter) or time.monotonic() > self.busy_at + IDLE_SECONDS


def serve(home: Home, sockets: list[socket.socket], until_idle: bool) -> None:
    gc.set_threshold(USUAL_GC_THRESHOLD)  # a command's is high, and here garbage would lie for days
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 65536) if most > 0 else 10240, most))
    config = uvicorn.Config(
        application(home),
        loop="asyncio",
        http=Protocol,
        h11_max_incomplete_event_size=LARGEST_HEADERS,
        ws="none",
        lifespan="off",
        log_config=None,
        log_level="error",
        access_log=False,  # a callback's path is its secret
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=1,
    )
    (ServerUntilIdle if until_idle else Server)(config).run(sockets)
