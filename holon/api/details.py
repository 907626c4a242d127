"""The routes for one WorkItem, timer, task or attachment, and for the picture of the last days.

What only they need is imported where it is used, since most servers are never asked for it.
"""

from collections.abc import Callable
from datetime import timedelta
from functools import partial

from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse
from starlette.routing import Route

from holon.actions import items, timers
from holon.core.actors import OPERATOR
from holon.core.briefs import Account
from holon.core.errors import InvalidError
from holon.core.names import idempotency_key
from holon.core.records import Record, Values, build
from holon.core.text import storable
from holon.home.store import Store
from holon.serving.bodies import read_json, whole_number
from holon.serving.stores import Stores
from holon.system import clock
from holon.views.attachments import attachment
from holon.views.base import as_json
from holon.views.items import one_item
from holon.views.tasks import with_last_output

MOST_DAYS = 31
OUTPUT_BYTES = 2**20

Operation = Callable[[Store, str, Values, str | None], object]  # given an id, the body and the idempotency key


class Cancellation(Record, frozen=True, kw_only=True):
    reason: str = "Cancelled."


class Undo(Record, frozen=True, kw_only=True):
    dry_run: bool = False


def _diff(store: Store, name: str, *_: object) -> object:
    from holon.actions import workspace

    diff = workspace.diff(store, name, only_sizes=False)
    diff.text = storable(diff.text)
    return diff


def _undo(store: Store, name: str, body: Values, key: str | None) -> object:
    from holon.actions import workspace

    return workspace.undo(OPERATOR, store, name, dry_run=build(Undo, body).dry_run)


def _cancel_item(store: Store, name: str, body: Values, key: str | None) -> object:
    name, state = items.finish(OPERATOR, store, name, "cancelled", Account(build(Cancellation, body).reason))
    return {"id": name, "state": state}


def _stop_task(store: Store, name: str, *_: object) -> object:
    from holon.actions import tasks

    return tasks.stop(OPERATOR, store, name)


_READ: dict[str, Operation] = {
    "work-items/{id}": lambda store, name, *_: one_item(view := store.view(), view.items.find(name)),
    "work-items/{id}/diff": _diff,
    "tasks/{id}": lambda store, name, *_: with_last_output(store.view(), name, OUTPUT_BYTES),
}
_CHANGE: dict[str, Operation] = {
    "work-items/{id}/cancel": _cancel_item,
    "work-items/{id}/reopen": lambda store, name, *_: {"id": items.reopen(OPERATOR, store, name), "state": "open"},
    "work-items/{id}/undo": _undo,
    "timers/{id}/fire": lambda store, name, body, key: timers.fire(OPERATOR, store, name, key),
    "timers/{id}/pause": lambda store, name, *_: timers.pause(OPERATOR, store, name),
    "timers/{id}/resume": lambda store, name, *_: timers.resume(OPERATOR, store, name),
    "tasks/{id}/stop": _stop_task,
}


def routes(stores: Stores) -> list[Route]:
    async def operate(path: str, operation: Operation, request: Request) -> JSONResponse:
        agent, name = stores.home.agent(request.path_params["agent"]), request.path_params["id"]
        body, key = await read_json(request), idempotency_key(path, request.headers.get("idempotency-key"))
        return JSONResponse(as_json(await stores.work_on(agent, lambda store: operation(store, name, body, key))))

    def file(request: Request) -> FileResponse:
        path, media_type = attachment(stores.home.agent(request.path_params["agent"]), request.path_params["name"])
        return FileResponse(path, media_type=media_type)

    def lanes(request: Request) -> JSONResponse:
        from holon.views import activity

        now = clock.now()
        since = now - timedelta(days=_days(request))
        return JSONResponse(as_json([activity.lane(agent, since, now) for agent in stores.home.all_agents()]))

    def spending(request: Request) -> JSONResponse:
        from holon.views import activity

        return JSONResponse(as_json(activity.days(stores.home, _days(request))))

    return [
        *(Route(f"/api/agents/{{agent}}/{path}", partial(operate, path, one)) for path, one in _READ.items()),
        *(
            Route(f"/api/control/agents/{{agent}}/{path}", partial(operate, path, one), methods=["POST"])
            for path, one in _CHANGE.items()
        ),
        Route("/api/agents/{agent}/attachments/{name}", file),
        Route("/api/activity", lanes),
        Route("/api/spending", spending),
    ]


def _days(request: Request) -> int:
    days = whole_number("days", request.query_params.get("days", "1")) or 0
    if not 1 <= days <= MOST_DAYS:
        raise InvalidError(f"days is out of range; give 1 to {MOST_DAYS}")
    return days
