"""The application: its routes, who may use them, and the one shape of an error."""

import hmac
from functools import cache

from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, RedirectResponse
from starlette.routing import BaseRoute, Mount, Route
from starlette.types import ASGIApp, Receive, Scope, Send

from holon.api import callbacks, control, details, reading
from holon.core.errors import HolonError, InvalidError, NotFoundError, explain
from holon.core.text import storable
from holon.drivers import log
from holon.home import address
from holon.home.layout import Home
from holon.serving.stores import Stores
from holon.work.deliveries import ForgedError, TooManyError

_STATUSES = {InvalidError: 400, ForgedError: 401, NotFoundError: 404, TooManyError: 429}
_REMEDIES = {404: "there is no such route; the manual lists them", 405: "this route takes another method; see Allow"}


def application(home: Home) -> Starlette:
    stores = Stores(home)
    app = Starlette(
        routes=[
            *callbacks.routes(stores),
            *reading.routes(stores),
            *control.routes(stores),
            *details.routes(stores),
            *_page_routes(stores),
        ],
        middleware=[Middleware(BearerOnTcp, home=home)],
        exception_handlers=dict.fromkeys((HTTPException, HolonError, OSError, ClientDisconnect, Exception), _on_error),
    )
    app.router.redirect_slashes = False
    return app


def _page_routes(stores: Stores) -> list[BaseRoute]:
    """The page is imported at its first request, so that a home which never opens it pays nothing."""

    @cache
    def page() -> ASGIApp:
        from holon.web.app import application

        return application(stores)

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        await page()(scope, receive, send)

    return [Route("/ui", RedirectResponse("ui/")), Mount("/ui", serve)]


class BearerOnTcp:
    """Loopback included: any local user, and any web page, can reach a loopback port."""

    def __init__(self, app: ASGIApp, home: Home) -> None:
        self.app = app
        self.home = home

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_unix_socket = scope["server"] is not None and scope["server"][1] is None
        has_own_credential = scope["path"].startswith(("/callbacks/", "/ui/")) or scope["path"] == "/ui"
        if is_unix_socket or has_own_credential or self._has_token(scope):
            await self.app(scope, receive, send)
        else:
            message = "the bearer token is missing or wrong; send the one that `holon daemon token` prints"
            await _error(401, message, {"WWW-Authenticate": "Bearer"})(scope, receive, send)

    def _has_token(self, scope: Scope) -> bool:
        scheme, _, given = Headers(scope=scope).get("authorization", "").partition(" ")
        expected = address.bearer_token(self.home)
        if scheme.lower() != "bearer" or not expected:
            return False
        return hmac.compare_digest(given.strip().encode(), expected.encode())


async def _on_error(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, HTTPException):
        return _error(error.status_code, _REMEDIES.get(error.status_code, error.detail), dict(error.headers or {}))
    if isinstance(error, ClientDisconnect):
        return _error(400, "the body was cut off; send it again")
    if status := _STATUSES.get(type(error)):
        return _error(status, str(error), {"Retry-After": "1"} if status == 429 else {})
    is_operator = request.url.path.startswith("/api/")
    if isinstance(error, HolonError) and is_operator:
        return _error(409, str(error))
    cause = explain(error) if isinstance(error, HolonError | OSError) else repr(error)
    log.say(f"a request failed: {cause}")
    return _error(503, cause if is_operator else "this could not be stored; send it again later")


def _error(status: int, message: str, headers: dict[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"error": storable(message)}, status, headers)
