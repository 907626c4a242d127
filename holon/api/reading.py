"""GET /api/agents/… and /metrics."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Iterator
from functools import partial
from itertools import count, islice

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from holon.core.errors import InvalidError
from holon.home.store import Store
from holon.serving.bodies import whole_number
from holon.serving.stores import Stores
from holon.views import events, fleet
from holon.views.base import as_json
from holon.views.briefs import all_briefs
from holon.views.callbacks import all_callbacks
from holon.views.items import all_items
from holon.views.status import agent_status, all_notices
from holon.views.tasks import all_tasks
from holon.views.timers import all_timers

PAGE = 100
LARGEST_PAGE = 1000
POLL_SECONDS = 0.1
POLLS_BETWEEN_KEEP_ALIVES = 150

_REPORTS: dict[str, Callable[[Store], object]] = {
    "status": lambda store: agent_status(store.view()),
    "work-items": lambda store: all_items(store.view()),
    "timers": lambda store: all_timers(store.view()),
    "callbacks": lambda store: all_callbacks(store.view()),
    "tasks": lambda store: all_tasks(store.agent),
    "notices": lambda store: all_notices(store.view()),
    "briefs": lambda store: all_briefs(store.agent),
}


def routes(stores: Stores) -> list[Route]:
    async def list_agents(request: Request) -> JSONResponse:
        return _json(await run_in_threadpool(fleet.statuses, stores.home))

    async def report(read: Callable[[Store], object], request: Request) -> JSONResponse:
        agent = stores.home.agent(request.path_params["agent"])
        return _json(await stores.work_on(agent, read))

    def scrape(request: Request) -> Response:
        from holon.views import metrics

        text = metrics.exposition(stores.home, has_driver=True)  # a driver is what runs this server
        return Response(f"{text}\n", media_type=metrics.CONTENT_TYPE)

    def transcript(request: Request) -> JSONResponse:
        agent = stores.home.agent(request.path_params["agent"])
        return _json(events.transcript(agent, whole_number("limit", request.query_params.get("limit"))))

    def page(request: Request) -> JSONResponse:
        agent = stores.home.agent(request.path_params["agent"])
        feed = events.Feed(agent, whole_number("after", request.query_params.get("after")) or 0)
        limit = whole_number("limit", request.query_params.get("limit")) or PAGE
        return _json(list(islice(feed.read(), min(limit, LARGEST_PAGE))))

    def stream(request: Request) -> StreamingResponse:
        agent = stores.home.agent(request.path_params["agent"])
        after = whole_number("Last-Event-ID", request.headers.get("last-event-id") or request.query_params.get("after"))
        feed = events.FeedWithText(agent, events.last_id(agent) if after is None else after)
        read = feed.read_with_text if _flag("text", request.query_params.get("text")) else feed.read
        headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
        return StreamingResponse(_server_sent(read), media_type="text/event-stream", headers=headers)

    return [
        Route("/api/agents/list", list_agents),
        Route("/metrics", scrape),
        *(Route(f"/api/agents/{{agent}}/{name}", partial(report, read)) for name, read in _REPORTS.items()),
        Route("/api/agents/{agent}/transcript", transcript),
        Route("/api/agents/{agent}/events", page),
        Route("/api/agents/{agent}/events/stream", stream),
    ]


def _json(view: object) -> JSONResponse:
    return JSONResponse(as_json(view))


async def _server_sent(read: Callable[[], Iterator[events.Event | events.Streamed]]) -> AsyncIterator[str]:
    for poll in count():
        if poll % POLLS_BETWEEN_KEEP_ALIVES == 0:
            yield ": keep-alive\n\n"
        unread = read()
        while batch := await run_in_threadpool(list, islice(unread, LARGEST_PAGE)):
            yield "".join(map(_framed, batch))
        await asyncio.sleep(POLL_SECONDS)


def _framed(event: events.Event | events.Streamed) -> str:
    """Streamed text has no id, so a client that reconnects is sent the reply from its start."""
    heading = f"id: {event.id}" if isinstance(event, events.Event) else f"event: {event.type}"
    return f"{heading}\ndata: {json.dumps(as_json(event))}\n\n"


def _flag(name: str, text: str | None) -> bool:
    if text not in (None, "true", "false", "1", "0"):
        raise InvalidError(f"{name} is neither true nor false; write {name}=true, or leave it out")
    return text in ("true", "1")
