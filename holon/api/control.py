"""POST /api/control/agents/…"""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from holon.admin import agents
from holon.api.bodies import read_json
from holon.api.stores import Stores
from holon.core.items import WorkItem
from holon.core.records import Record, Values, build
from holon.core.timers import timer_from
from holon.home.store import Change, Store
from holon.work import approvals, items, prompts, timers
from holon.work.changes import changing, idempotency_key, once


class Prompt(Record, frozen=True, kw_only=True):
    text: str
    work_item_id: str = ""
    external: bool = False


class Verdict(Record, frozen=True, kw_only=True):
    approval_id: str
    reason: str = ""


class NewAgent(Record, frozen=True, kw_only=True):
    template: str | None = None
    workspace: str | None = None


def _prompt(change: Change, body: Values) -> Values:
    given = build(Prompt, body)
    message = prompts.prompt(change, given.text, work_item=given.work_item_id, external=given.external)
    return prompts.receipt(change.agent, message)


def _settle(change: Change, body: Values, *, approve: bool) -> Values:
    given = build(Verdict, body)
    name = approvals.settle(change, given.approval_id, approve=approve, reason=given.reason)
    return {"id": name, "approved": approve}


def _wake(change: Change, body: Values) -> Values:
    change.agent.ring()
    return {"id": change.agent.name}


_CHANGES: dict[str, tuple[int, Callable[[Change, Values], Values]]] = {
    "prompt": (202, _prompt),
    "approve": (200, partial(_settle, approve=True)),
    "deny": (200, partial(_settle, approve=False)),
    "wake": (202, _wake),
    "work-items": (201, lambda change, body: {"id": items.create(change, build(WorkItem, body))}),
    "timers": (201, lambda change, body: {"id": timers.create(change, timer_from(body))}),
}


def routes(stores: Stores) -> list[Route]:
    async def create(request: Request) -> JSONResponse:
        name, given = request.path_params["agent"], build(NewAgent, await read_json(request))
        workspace = Path(os.path.expanduser(given.workspace)) if given.workspace else None
        made = await run_in_threadpool(agents.create, stores.home, name, given.template, workspace)
        return JSONResponse({"id": made.name, "path": str(made.path)}, 201)

    async def make_change(request: Request) -> JSONResponse:
        agent = stores.home.agent(request.path_params["agent"])
        name, body = request.url.path.rpartition("/")[2], await read_json(request)
        status, act = _CHANGES[name]

        def commit(store: Store) -> Values:
            with changing(store) as change:
                key = idempotency_key(name, request.headers.get("idempotency-key"))
                return once(change, key, lambda change: act(change, body))

        return JSONResponse(await stores.work_on(agent, commit), status)

    return [
        Route("/api/control/agents/{agent}/create", create, methods=["POST"]),
        *(Route(f"/api/control/agents/{{agent}}/{name}", make_change, methods=["POST"]) for name in _CHANGES),
    ]
