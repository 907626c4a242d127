"""Which URLs and addresses a fetch may reach."""

import re
from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from socket import inet_aton
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from holon.core.errors import InvalidError
from holon.core.text import one_line

LONGEST_URL = 8000
DEFAULT_PORTS = {"http": 80, "https": 443}

Address = IPv4Address | IPv6Address

_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")
# `is_global` passes these, in some or all releases of Python. The last is Azure's service for its own machines.
_ALSO_PRIVATE = [ip_network(one) for one in ("192.0.0.0/24", "2001::/23", "3fff::/20", "168.63.129.16/32")]
_LOCAL_NAME = r"[^.]+|.+\.(localhost|localdomain|local|internal|intranet|lan|home|corp|home\.arpa)"
_PUNCTUATION = "%/?:@!$&'()*+,;="  # which stands in a path or a query as it is


class Target(NamedTuple):
    """A URL in one spelling, so that what is checked is what is asked for."""

    scheme: str
    host: str
    port: int
    path: str  # with the query

    @property
    def authority(self) -> str:
        return self.host_and_port.removesuffix(f":{DEFAULT_PORTS[self.scheme]}")

    @property
    def host_and_port(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def url(self) -> str:
        return f"{self.scheme}://{self.authority}{self.path}"


def target_of(url: str) -> Target:
    """Without a scheme, as in `example.org/docs`, it is https."""
    url = url.strip()
    if len(url) > LONGEST_URL:
        raise InvalidError(f"the URL has over {LONGEST_URL} characters; give a shorter one")
    has_scheme = re.match(r"[A-Za-z][A-Za-z0-9+.-]*:(?![0-9]+(?:[/?#]|$))", url)
    try:
        parts = urlsplit(url if has_scheme else f"https://{url.removeprefix('//')}")
        if parts.scheme not in DEFAULT_PORTS:
            raise InvalidError(f"{one_line(parts.scheme, 20)}: URLs cannot be fetched; give an http or https URL")
        if "@" in parts.netloc:
            raise InvalidError("the URL holds a user name or a password, which is never sent; give one without")
        port = DEFAULT_PORTS[parts.scheme] if parts.port is None else parts.port
        path = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
        return Target(parts.scheme, plain_host(parts.hostname or ""), port, quote(path, _PUNCTUATION))
    except ValueError:
        raise InvalidError("the URL has no valid host and port; write it like https://example.org/page") from None


def plain_host(written: str) -> str:
    """A name in lower-case ASCII, or an address as it is usually written. Raises ValueError if it is neither."""
    if ":" in written:
        if (address := IPv6Address(written)).scope_id:
            raise ValueError(written)
        return str(address)
    if not written.isascii():
        import idna

        written = idna.encode(written, uts46=True).decode()
    name = written.lower().removesuffix(".")
    if len(name) > 253 or not re.fullmatch(r"[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*", name):
        raise ValueError(written)
    if not re.fullmatch(r"[0-9]+|0x[0-9a-f]*", name.rpartition(".")[2]):
        return name
    try:
        return str(IPv4Address(inet_aton(name)))  # which reads 2130706433, 0x7f.1 and 0177.0.0.1 as a resolver does
    except OSError:
        raise ValueError(written) from None


def is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address):
        carried = IPv4Address(address.packed[-4:]) if address in _NAT64 else address.ipv4_mapped or address.sixtofour
        if carried is not None:
            return is_public(carried)
        if address not in _GLOBAL_UNICAST:
            return False
    return address.is_global and not address.is_multicast and not any(address in one for one in _ALSO_PRIVATE)


def is_private(host: str, addresses: Iterable[str]) -> bool:
    """`addresses` are what a look-up gave. With none, as behind a proxy, only the host's spelling can tell."""
    if judged := list(addresses) or ([host] if re.fullmatch(r"[0-9.]+|.*:.*", host) else []):
        return not all(is_public(ip_address(address)) for address in judged)
    return re.fullmatch(_LOCAL_NAME, host) is not None


def host_and_port_in(entry: str) -> tuple[str, int | None]:
    """An entry of `permissions.fetch_private`."""
    try:
        if entry.count(":") > 1 and not entry.startswith("["):
            return plain_host(entry), None
        parts = urlsplit(f"//{entry}")
        if parts.netloc != entry or "@" in entry:
            raise ValueError(entry)
        return plain_host(parts.hostname or ""), parts.port
    except ValueError:
        remedy = 'write each like "wiki.lan", "localhost:3000" or "[::1]:3000"'
        key = "permissions.fetch_private"
        raise InvalidError(f"{key}: {entry!r} is not a host; {remedy}", key) from None


def is_named(target: Target, entries: Iterable[str]) -> bool:
    """By the URL's own host. Naming an address does not admit every name that someone points at it."""
    return any(host_and_port_in(entry) in ((target.host, None), (target.host, target.port)) for entry in entries)
