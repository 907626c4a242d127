"""What every request must pass, and what every response tells the browser."""

import ipaddress
import os
import zlib
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from holon.core.errors import HolonError
from holon.home import address, config, page_keys
from holon.home.layout import Home

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # with none at all, a form's Origin would be "null"
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class WithHeaders:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await self.app(scope, receive, send_with_headers)


def require_own_site(home: Home, request: Request) -> None:
    """Host stops a site that points its own name at this machine; Origin stops a form on any other site or port."""
    host, public = request.headers.get("host", ""), _public_origin(home)
    if not _is_ours(home, request, _name_in(f"//{host}"), public):
        raise HTTPException(421, "This is not an address of this Holon. Behind a proxy, set http.public_url to it.")
    own = {public} if public == f"https://{host}" else {public, f"http://{host}"} - {""}
    if request.method not in ("GET", "HEAD") and request.headers.get("origin") not in own:
        raise HTTPException(403, "That came from another site, so nothing was done. For a proxy, set http.public_url.")


def require_session(home: Home, request: Request) -> None:
    if not has_session(home, request):
        raise HTTPException(401, "This browser is not signed in. Type `holon web`, and open the link that it prints.")


def has_session(home: Home, request: Request) -> bool:
    return page_keys.is_valid(home, "session", session_of(home, request))


def session_of(home: Home, request: Request) -> str:
    return request.cookies.get(_cookie_name(home), "")


def set_session(home: Home, request: Request, response: Response, secret: str) -> None:
    """An empty secret removes the cookie. With no path, it belongs to the page's root, wherever a proxy puts that."""
    response.set_cookie(
        _cookie_name(home),
        secret,
        max_age=int(page_keys.LIFETIMES["session"].total_seconds()) if secret else 0,
        path=None,
        secure=request.headers["origin"].startswith("https:"),
        httponly=True,
        samesite="lax",  # so that a link in a chat opens signed in
    )


def _cookie_name(home: Home) -> str:
    """Cookies ignore ports, and two homes may be at two ports of localhost."""
    return f"holon-{zlib.crc32(ascii((os.uname().nodename, home.path)).encode()):08x}"


def _is_ours(home: Home, request: Request, name: str, public: str) -> bool:
    with suppress(ValueError):
        if ipaddress.ip_address(name).is_loopback:
            return True
    listening, (reached, _) = address.listening(home), request.scope["server"] or ("", 0)
    announced = listening.url if listening and listening.url else ""
    return bool(name) and name in ("localhost", reached, _name_in(public), _name_in(announced))


def _name_in(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def _public_origin(home: Home) -> str:
    """As a browser writes it."""
    try:
        url = urlsplit(config.read_home_config(home).http.public_url.lower())
    except HolonError:
        return ""
    default_port = ":443" if url.scheme == "https" else ":80"
    return f"{url.scheme}://{url.netloc.removesuffix(default_port)}" if url.netloc else ""
