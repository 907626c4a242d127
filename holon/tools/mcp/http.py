"""A server at a URL, over streamable HTTP: each message is a POST, answered with JSON or with a stream of events."""

from collections.abc import Iterator
from contextlib import suppress
from threading import Thread

import msgspec
import urllib3
from urllib3.exceptions import ConnectTimeoutError, HTTPError

from holon.core.records import Values
from holon.core.sse import event_data
from holon.core.text import one_line
from holon.system import proxies
from holon.tools.mcp.connection import (
    FAREWELL_SECONDS,
    LARGEST_MESSAGE,
    TOO_LARGE,
    Connection,
    ServerError,
    UndeliveredError,
)

CONNECT_SECONDS = 20
SESSION = "Mcp-Session-Id"


class HttpConnection(Connection):
    def __init__(self, url: str, secret_headers: dict[str, str], seconds: float) -> None:
        super().__init__()
        self._url = url
        self._secret_headers = secret_headers
        self._session = ""
        self._timeout = urllib3.Timeout(connect=CONNECT_SECONDS, read=seconds + 1)  # the request's own limit is first
        try:
            self._pool = proxies.pool_for(url)
        except HTTPError:
            raise UndeliveredError("has a url, or a proxy, that cannot be used") from None

    def transmit(self, message: Values) -> None:
        try:
            with self._open("POST", msgspec.json.encode(message)) as response:
                if response.status >= 300:
                    raise self._refusal(response)
                self._session = self._session or response.headers.get(SESSION, "")
                if "method" in message and "id" in message:
                    self._read_answer(response, message["id"])
        except (HTTPError, OSError) as error:
            cause = one_line(str(error.__cause__ or error), 200)
            if isinstance(error, ConnectTimeoutError):  # as is every failure to connect
                raise UndeliveredError(f"cannot be reached ({cause})") from None
            raise ServerError(f"lost the connection ({cause})") from None

    def close(self) -> None:
        def end_session() -> None:
            with suppress(HTTPError, OSError):
                self._open("DELETE").close()

        self.is_open = False
        if self._session:
            ending = Thread(target=end_session, daemon=True)
            ending.start()
            ending.join(FAREWELL_SECONDS)
        self._pool.clear()

    def _open(self, method: str, body: bytes | None = None) -> urllib3.BaseHTTPResponse:
        headers = {
            "Accept": "application/json, text/event-stream",
            "Content-Type": "application/json",
            "User-Agent": "holon",
            "MCP-Protocol-Version": self.version,
            SESSION: self._session,
        }
        return self._pool.request(
            method,
            self._url,
            body=body,
            headers={name: value for name, value in headers.items() if value} | self._secret_headers,
            timeout=self._timeout,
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
            return UndeliveredError(f"redirects to {one_line(response.headers.get('Location', ''))}; make that its url")
        if status in (401, 403):
            return UndeliveredError(f"answered {status}; check the secret that its token_env or headers_env names")
        said = response.read(20_000).decode(errors="replace")
        for value in self._secret_headers.values():
            said = said.replace(value.removeprefix("Bearer "), "[secret hidden]")
        said = one_line(said, 300)
        message = f"answered {status} ({said})" if said else f"answered {status}"
        return UndeliveredError(message) if status < 500 else ServerError(message)


def _chunks(response: urllib3.BaseHTTPResponse) -> Iterator[bytes]:
    size = 0
    while chunk := response.read1(65536):
        if (size := size + len(chunk)) > LARGEST_MESSAGE:
            raise ServerError(TOO_LARGE)
        yield chunk
