"""A server at a URL, over streamable HTTP: each message is a POST, answered with JSON or with a stream of events."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Thread

import msgspec
import urllib3
from urllib3.exceptions import ConnectTimeoutError, HTTPError

from holon.core.errors import underlying
from holon.core.records import Values
from holon.core.sse import event_data
from holon.core.text import one_line
from holon.system import proxies
from holon.tools.mcp import routing
from holon.tools.mcp.connection import (
    LARGEST_MESSAGE,
    STATELESS_VERSION,
    TOO_LARGE,
    Connection,
    DeniedError,
    ServerError,
    UndeliveredError,
    UnreachableError,
)

CONNECT_SECONDS = 20
ENDING_SECONDS = 3
SESSION = "Mcp-Session-Id"


class HttpConnection(Connection):
    def __init__(self, url: str, headers: dict[str, str], secrets: list[str], seconds: float) -> None:
        super().__init__()
        self._url = url
        self._headers = headers
        self._secrets = secrets
        self._session = ""
        self._is_closed = False
        self._responses: set[urllib3.BaseHTTPResponse] = set()  # that are being read
        self._seconds = seconds + 1  # the request's own limit is first
        try:
            self._pool = proxies.pool_for(url)
        except HTTPError:
            raise UnreachableError("has a url, or a proxy, that cannot be used") from None

    def transmit(self, message: Values) -> None:
        try:
            with self._exchange("POST", message, self._seconds) as response:
                if response.status >= 300:
                    raise self._refusal(response)
                self._session = self._session or response.headers.get(SESSION, "")
                if "method" in message and "id" in message:
                    self._read_answer(response, message["id"])
        except (HTTPError, OSError) as error:
            cause = one_line(str(underlying(error)), 200)
            if isinstance(error, ConnectTimeoutError):  # as is every failure to connect
                raise UnreachableError(f"cannot be reached ({cause})") from None
            raise ServerError(f"lost the connection ({cause})") from None

    def listen(self, subscription: Values | None) -> None:
        def read() -> None:
            method = "POST" if subscription else "GET"
            with suppress(HTTPError, OSError, ServerError), self._exchange(method, subscription, None) as response:
                for data in event_data(_chunks(response)):  # a refusal has none
                    self.receive(data)

        Thread(target=read, daemon=True).start()

    def close(self) -> None:
        def end_session() -> None:
            with suppress(HTTPError, OSError):
                self._open("DELETE", None, ENDING_SECONDS).close()

        self.is_open, self._is_closed = False, True
        for response in list(self._responses):  # this is also how a call to a stateless server is cancelled
            with suppress(OSError, ValueError, RuntimeError):  # it has just ended by itself
                response.shutdown()
        if self._session:
            ending = Thread(target=end_session, daemon=True)
            ending.start()
            ending.join(ENDING_SECONDS)
        self._pool.clear()

    @contextmanager
    def _exchange(
        self, method: str, message: Values | None, seconds: float | None
    ) -> Iterator[urllib3.BaseHTTPResponse]:
        with self._open(method, message, seconds) as response:
            self._responses.add(response)
            try:
                if self._is_closed:
                    raise ServerError("answered too late")
                yield response
            finally:
                self._responses.discard(response)

    def _open(self, method: str, message: Values | None, seconds: float | None) -> urllib3.BaseHTTPResponse:
        own = {
            "Accept": "application/json, text/event-stream",
            "Content-Type": "application/json",
            "MCP-Protocol-Version": self.version,
            SESSION: self._session,
        }
        headers = urllib3.HTTPHeaderDict({"User-Agent": "holon"})
        headers.update(self._headers)
        headers.update({name: value for name, value in own.items() if value})
        if message and self.version == STATELESS_VERSION:
            headers.update(routing.headers_for(message, self.schemas))
        return self._pool.request(
            method,
            self._url,
            body=msgspec.json.encode(message) if message else None,
            headers=headers,
            timeout=urllib3.Timeout(connect=CONNECT_SECONDS, read=seconds),
            preload_content=False,
            retries=False,  # a retry could repeat a call
            redirect=False,  # and a redirect could take the secret elsewhere
        )

    def _read_answer(self, response: urllib3.BaseHTTPResponse, number: int) -> None:
        is_stream = "text/event-stream" in response.headers.get("Content-Type", "")
        for data in event_data(_chunks(response)) if is_stream else [b"".join(_chunks(response))]:
            message = self.receive(data)
            if message.get("id") == number and "method" not in message:
                return
        raise ServerError("ended its response without an MCP answer")

    def _refusal(self, response: urllib3.BaseHTTPResponse) -> ServerError:
        status = response.status
        if status == 404 and self._session:
            return UndeliveredError("has forgotten this connection, and the next call makes a new one")
        if status < 400:
            return UnreachableError(f"redirects to {one_line(response.headers.get('Location', ''))}; make that its url")
        if status in (401, 403) and self._secrets:
            return DeniedError(f"answered {status}; check the secret that its token_env, headers_env or headers names")
        if status in (401, 403):
            return DeniedError(f'answered {status}; put a token in secrets.env, and name it with token_env = "NAME"')
        said = response.read(20_000).decode(errors="replace")
        for secret in self._secrets:
            said = said.replace(secret, "[secret hidden]")
        said = one_line(said, 300)
        message = f"answered {status} ({said})" if said else f"answered {status}"
        if status in (404, 405) and not self.version:
            message += "; give the url of its streamable HTTP endpoint, which often ends in /mcp"
        return UndeliveredError(message) if status < 500 else ServerError(message)


def _chunks(response: urllib3.BaseHTTPResponse) -> Iterator[bytes]:
    size = 0
    while chunk := response.read1(65536):
        if (size := size + len(chunk)) > LARGEST_MESSAGE:
            raise ServerError(TOO_LARGE)
        yield chunk
