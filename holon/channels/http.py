"""Requests to a channel's service."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import urllib3
from urllib3.exceptions import ConnectTimeoutError, HTTPError, ProxyError, SSLError

from holon.channels.base import ANSWER_SECONDS, CONNECT_SECONDS, ChannelError
from holon.core.errors import underlying
from holon.core.text import one_line
from holon.system import proxies


class Service:
    def __init__(self, url: str, ca_file: str | None) -> None:
        self.url = url.rstrip("/")
        try:
            self._pool = proxies.pool_for(self.url, ca_file)
        except HTTPError:
            raise ChannelError(f"{url} is not a URL; mend it in config.toml") from None

    @contextmanager
    def request(
        self, method: str, path: str, *, headers: Mapping[str, str], body: bytes | None = None, wait: float = 0
    ) -> Iterator[urllib3.BaseHTTPResponse]:
        """Read the response inside the block, whatever its status. A redirect would carry the token elsewhere."""
        try:
            with self._pool.request(
                method,
                self.url + path,
                body=body,
                headers={"User-Agent": "holon", **headers},
                timeout=urllib3.Timeout(connect=CONNECT_SECONDS, read=wait + ANSWER_SECONDS),
                preload_content=False,
                retries=False,
                redirect=False,
            ) as response:
                yield response
        except (HTTPError, OSError) as error:
            raise self._unreachable(error, path) from None

    def _unreachable(self, error: Exception, path: str) -> ChannelError:
        if isinstance(error, SSLError) and "CERTIFICATE_VERIFY_FAILED" in str(error):
            return ChannelError(f"{self.url} has a certificate that is not trusted; for a private CA, set ca_file")
        cause = one_line(str(underlying(error)).replace(path, "/…"))  # the path may hold a token
        has_connected = not isinstance(error, ConnectTimeoutError | ProxyError)
        return ChannelError(f"{self.url} cannot be reached ({cause})", is_doubtful=has_connected)


def retry_after(response: urllib3.BaseHTTPResponse, usual: int) -> int:
    """The seconds for which the service asks to be left alone."""
    seconds = response.headers.get("Retry-After", "").strip()
    return int(seconds) if seconds.isdecimal() else usual
