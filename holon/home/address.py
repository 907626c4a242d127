"""Where a home's HTTP server can be reached, and its bearer token."""

import os
from typing import NamedTuple

import msgspec

from holon.core.errors import HolonError
from holon.core.settings import DEFAULT_LISTEN, split_address
from holon.home import config
from holon.home.layout import Home, tilde
from holon.system import durable, locks


class Listening(NamedTuple):
    url: str | None = None
    trouble: str = ""  # why there is no TCP port


def announce(home: Home, listening: Listening) -> None:
    durable.write_cache(home.run / "listening.json", msgspec.json.encode(listening))


def listening(home: Home) -> Listening | None:
    """What the running daemon listens on."""
    if locks.holder(home.daemon_lock) is None:
        return None
    try:
        return msgspec.json.decode((home.run / "listening.json").read_bytes(), type=Listening)
    except (OSError, msgspec.MsgspecError, UnicodeError):
        return None


def url_of(host: str, port: int) -> str:
    reachable = os.uname().nodename if host in ("0.0.0.0", "::") else host
    return f"http://[{reachable}]:{port}" if ":" in reachable else f"http://{reachable}:{port}"


def public_url(home: Home, if_none: str = "callbacks have no address") -> str:
    """The start of every callback URL, and of the page's. No server need be running."""
    if not (url := config.read_home_config(home).http.public_url.rstrip("/") or direct_url(home)):
        raise HolonError(f"{if_none}; set http.listen or http.public_url in {tilde(home.config)}")
    return url


def direct_url(home: Home) -> str | None:
    """Where the server listens, or will, with no proxy in between."""
    if (running := listening(home)) and running.url:
        return running.url
    listen = config.read_home_config(home).http.listen
    if listen == "":  # the TCP port is turned off
        return None
    host, port = split_address(listen or DEFAULT_LISTEN)
    return url_of(host, port) if port else None


def reach_warning(home: Home) -> str | None:
    from urllib.parse import urlsplit

    url = public_url(home)
    host = urlsplit(url).hostname or ""
    if host in ("localhost", "::1") or host.startswith("127."):
        return (
            f"{url} is a loopback address, which a hosted CI cannot reach; put a proxy or a tunnel in front of it, "
            f"and set http.public_url in {tilde(home.config)}"
        )
    return None


def bearer_token(home: Home) -> str:
    """Made on first use. Deleting the file revokes it."""
    path = home.run / "token"
    if not path.exists():
        with home.lock("setup"):
            if not path.exists():
                durable.write(path, os.urandom(32).hex().encode(), 0o600)
    return path.read_text().strip()
