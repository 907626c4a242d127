"""The page's routes, the way in and out, and its errors."""

from collections.abc import Awaitable, Callable
from functools import partial

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Scope

from holon.actions import page
from holon.core.errors import HolonError, InvalidError, NotFoundError, explain
from holon.core.text import storable
from holon.drivers import log
from holon.home import page_keys
from holon.home.store import Store
from holon.serving.bodies import read_form
from holon.serving.stores import Stores
from holon.views.attachments import attachment
from holon.web import acts, agent_screens, guard, home_screens
from holon.web.rendering import STATIC, Screen, render, root_of
from holon.web.words import sentence

Endpoint = Callable[[Request], Awaitable[Response]]

_STATUSES = {InvalidError: 400, NotFoundError: 404}
_REMEDIES = {404: "There is no such page.", 405: "This address takes another kind of request."}
_SPENT_LINK = "This link has been used already, or has expired. Type `holon web` for a new one."


class Static(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "max-age=31536000, immutable"  # each link to one has a digest
        return response


def application(stores: Stores) -> ASGIApp:
    home, receipts = stores.home, acts.Receipts()

    def route(path: str, endpoint: Endpoint, method: str = "GET", *, is_public: bool = False) -> Route:
        async def guarded(request: Request) -> Response:
            guard.require_own_site(home, request)
            if not is_public:
                guard.require_session(home, request)
            return await endpoint(request)

        return Route(path, guarded, methods=[method])

    async def show_home(screen: home_screens.HomeScreen, request: Request) -> Response:
        return await run_in_threadpool(lambda: render(request, screen(home, request)))

    async def show_agent(screen: agent_screens.AgentScreen, request: Request) -> Response:
        agent = home.agent(request.path_params["agent"])
        return await stores.work_on(agent, lambda store: render(request, screen(store, request)))

    async def pulse(request: Request) -> Response:
        return JSONResponse(await stores.work_on(home.agent(request.path_params["agent"]), agent_screens.pulse))

    async def file(request: Request) -> Response:
        path, media_type = attachment(home.agent(request.path_params["agent"]), request.path_params["id"])
        return FileResponse(path, media_type=media_type)

    async def act(action: acts.Act, request: Request) -> Response:
        agent = home.agent(request.path_params["agent"])
        form = acts.Form.of(request, *await read_form(request))

        def once(store: Store) -> acts.Done:
            return receipts.once(form.key, lambda: action(store, form))

        done = await stores.work_on(agent, once)
        if _is_from_script(request):
            return JSONResponse({"said": done.said, "go": done.go and root_of(request) + done.go})
        return RedirectResponse(root_of(request) + (done.go or form.back), 303)

    async def ask_to_enter(request: Request) -> Response:
        """Only a POST uses the link up, so that a chat's preview of it does not."""
        if page_keys.is_valid(home, "link", _code(request)):
            return render(request, Screen("enter.html", {"lifetime": page_keys.LIFETIMES["session"]}))
        if not guard.has_session(home, request):
            raise HTTPException(401, _SPENT_LINK)
        return RedirectResponse("./", 303)

    async def enter(request: Request) -> Response:
        response = RedirectResponse("./", 303)
        if secret := await run_in_threadpool(page.sign_in, home, _code(request)):
            await run_in_threadpool(page.sign_out, home, guard.session_of(home, request))
            guard.set_session(home, request, response, secret)
        elif not guard.has_session(home, request):
            raise HTTPException(401, _SPENT_LINK)
        return response

    async def leave(request: Request) -> Response:
        await run_in_threadpool(page.sign_out, home, guard.session_of(home, request))
        guard.set_session(home, request, response := RedirectResponse("./", 303), "")
        return response

    of_agent = "/agents/{agent}"
    app = Starlette(
        routes=[
            Mount("/static", Static(directory=STATIC)),
            route("/enter", ask_to_enter, is_public=True),
            route("/enter", enter, "POST", is_public=True),
            route("/leave", leave, "POST"),
            *(route(path, partial(show_home, one)) for path, one in home_screens.SCREENS.items()),
            *(route(of_agent + path, partial(show_agent, one)) for path, one in agent_screens.SCREENS.items()),
            *(route(of_agent + path, partial(act, one), "POST") for path, one in acts.ACTS.items()),
            route(of_agent + "/pulse", pulse),
            route(of_agent + "/attachments/{id}", file),
        ],
        exception_handlers=dict.fromkeys((HTTPException, HolonError, OSError, ClientDisconnect, Exception), _on_error),
    )
    app.router.redirect_slashes = False
    return guard.WithHeaders(app)


def _code(request: Request) -> str:
    return request.query_params.get("code", "")


def _is_from_script(request: Request) -> bool:
    return request.headers.get("accept") == "application/json"


async def _on_error(request: Request, error: Exception) -> Response:
    match error:
        case HTTPException():
            status, text = error.status_code, _REMEDIES.get(error.status_code, error.detail)
        case ClientDisconnect():
            status, text = 400, "That was cut off; send it again."
        case HolonError():
            status, text = _STATUSES.get(type(error), 409), str(error)
        case _:
            status, text = 503, explain(error) if isinstance(error, OSError) else repr(error)
            log.say(f"a request for the page failed: {text}")
    text = sentence(storable(text))
    if _is_from_script(request):
        return JSONResponse({"error": text}, status)
    return render(request, Screen("error.html", {"status": status, "text": text}), status)
