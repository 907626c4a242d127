"""One GET, with its redirects. Each hop is checked, and goes to the very address that was checked."""

import socket
from contextlib import suppress
from email.message import Message
from typing import NamedTuple
from urllib.parse import quote, urljoin

import urllib3
from urllib3.exceptions import ConnectTimeoutError, DecodeError, HTTPError, LocationValueError, ProxyError

from holon.core.errors import HolonError, InvalidError, underlying
from holon.core.text import one_line
from holon.core.web_addresses import Target, is_named, is_private, target_of
from holon.system import proxies
from holon.tools.web.exchange import LARGEST, Order

MOST_REDIRECTS = 10
CONNECT_SECONDS = 8  # for each address, which leaves time to try the next
LARGEST_REFUSAL = 2**18
HEADERS = {"User-Agent": "Mozilla/5.0 (compatible; Holon)", "Accept-Encoding": "gzip"}


class Download(NamedTuple):
    url: str
    status: int
    media_type: str  # "" if the server names none
    charset: str
    retry_after: str
    body: bytes


def get(order: Order) -> Download:
    target, subject = target_of(order.url), "it"
    for _ in range(MOST_REDIRECTS + 1):
        try:
            with _open(target, order, subject) as response:
                location = response.get_redirect_location()
                if not (location and order.follows_redirects):
                    return _received(target, response)
        except (HTTPError, OSError) as error:
            raise HolonError(_trouble(target, error)) from None
        target, subject = _redirected(target, location), "a redirect"
    raise HolonError(f"the URL redirects over {MOST_REDIRECTS} times, perhaps for want of cookies; use another source")


def _redirected(target: Target, location: str) -> Target:
    # A header's bytes are read as Latin-1, whatever the server meant by them.
    escaped = "".join(letter if letter.isascii() else quote(letter, encoding="latin-1") for letter in location)
    try:
        return target_of(urljoin(target.url, escaped))
    except (InvalidError, ValueError) as error:
        cause = one_line(str(error).partition(";")[0])
        raise HolonError(f"{target.authority} redirects where no fetch may go ({cause}); use another source") from None


def _open(target: Target, order: Order, subject: str) -> urllib3.BaseHTTPResponse:
    try:
        manager = proxies.pool_for(target.url, order.ca_file)
    except LocationValueError:  # whose text may hold the proxy's password
        remedy = "the operator should write it like http://proxy.example:3128"
        raise HolonError(f"{target.scheme.upper()}_PROXY does not name an http or https proxy; {remedy}") from None
    is_proxied = isinstance(manager, urllib3.ProxyManager)
    addresses = _look_up(target)
    if not (addresses or is_proxied):
        raise HolonError(f"no address was found for {target.host}; check its spelling, or try again later")
    if is_private(target.host, addresses) and not is_named(target, order.fetch_private):
        raise HolonError(
            f"not fetched: {subject} leads to {target.authority}, which is a private address; "
            f'the operator can allow it by adding "{target.host_and_port}" to permissions.fetch_private in agent.toml'
        )
    headers = HEADERS | order.headers | {"Host": target.authority}
    if is_proxied:  # a proxy admits hosts by name, and makes its own look-up
        return _ask(manager, target.url, headers)

    def ask_at(address: str) -> urllib3.BaseHTTPResponse:
        pool = manager.connection_from_host(address, target.port, target.scheme, {"server_hostname": target.host})
        return _ask(pool, target.path, headers)

    for address in addresses[:-1]:
        with suppress(ConnectTimeoutError):  # which covers a refused connection too
            return ask_at(address)
    return ask_at(addresses[-1])


def _look_up(target: Target) -> list[str]:
    try:
        found = socket.getaddrinfo(target.host, target.port, type=socket.SOCK_STREAM)
    except socket.gaierror:
        return []
    return list(dict.fromkeys(str(place[0]) for *_, place in found))


def _ask(
    pool: urllib3.PoolManager | urllib3.HTTPConnectionPool, url: str, headers: dict[str, str]
) -> urllib3.BaseHTTPResponse:
    timeout = urllib3.Timeout(connect=CONNECT_SECONDS, read=None)  # the worker limits the time of the whole
    return pool.urlopen(
        "GET", url, headers=headers, timeout=timeout, preload_content=False, retries=False, redirect=False
    )


def _received(target: Target, response: urllib3.BaseHTTPResponse) -> Download:
    codings = set(response.headers.get("Content-Encoding", "").lower().replace(",", " ").split())
    if unknown := codings & {"br", "zstd", "compress"} - set(response.CONTENT_DECODERS):
        raise HolonError(f"{target.authority} sent {min(unknown)} compression unasked; download it with a command")
    content_type = Message()
    content_type["Content-Type"] = named = response.headers.get("Content-Type", "")
    return Download(
        url=target.url,
        status=response.status,
        media_type=content_type.get_content_type() if "/" in named else "",
        charset=content_type.get_content_charset(""),
        retry_after=response.headers.get("Retry-After", ""),
        body=_whole_body(response) if response.status < 300 else _start_of_body(response),
    )


def _whole_body(response: urllib3.BaseHTTPResponse) -> bytes:
    """urllib3 decompresses no more than is asked for, so a bomb costs what any large file does."""
    body = bytearray()
    while chunk := response.read(2**16):
        body += chunk
        if max(len(body), response.tell() + (getattr(response, "length_remaining", None) or 0)) > LARGEST:
            raise HolonError(f"the content is over the limit of {LARGEST // 2**20} MiB; download it with a command")
    return bytes(body)


def _start_of_body(response: urllib3.BaseHTTPResponse) -> bytes:
    try:
        return response.read(LARGEST_REFUSAL)
    except HTTPError:  # the status is the news
        return b""


def _trouble(target: Target, error: Exception) -> str:
    cause: BaseException = error
    while underlying(cause) is not cause:
        cause = underlying(cause)
    detail = one_line(getattr(cause, "strerror", None) or str(cause), 200)
    if isinstance(error, ProxyError):
        return f"the proxy did not connect to {target.authority} ({detail}); the operator sets it in the environment"
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        reason = getattr(cause, "verify_message", detail)
        remedy = "for a private CA, the operator can set SSL_CERT_FILE in secrets.env"
        return f"{target.authority} has a certificate that is not trusted ({reason}); {remedy}"
    if "WRONG_VERSION_NUMBER" in str(error) or "RECORD_LAYER_FAILURE" in str(error):
        return f"{target.authority} does not speak https; try the URL with http://"
    if isinstance(error, DecodeError):
        return f"{target.authority} sent compressed content that is damaged; try again later, or use another source"
    if isinstance(error, ConnectTimeoutError):
        return f"{target.authority} cannot be reached ({detail}); check the URL, or try again later"
    return f"the request to {target.authority} failed ({detail}); try again later, or use another source"
