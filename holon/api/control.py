"""POST /api/control/agents/…. Whoever has the socket or the bearer token is the operator."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from holon.actions import approvals, control, conversation, items, notices, timers
from holon.admin import agents
from holon.core.actors import OPERATOR
from holon.core.items import WorkItem
from holon.core.names import idempotency_key
from holon.core.records import Record, Values, build
from holon.core.timers import timer_from
from holon.home.store import Store
from holon.serving.bodies import read_form, read_json
from holon.serving.stores import Stores
from holon.views.base import as_json
from holon.work.enclosures import Upload


class Prompt(Record, frozen=True, kw_only=True):
    text: str
    work_item_id: str = ""
    external: bool = False
    no_answer: bool = False


class Verdict(Record, frozen=True, kw_only=True):
    approval_id: str
    reason: str = ""


class NewAgent(Record, frozen=True, kw_only=True):
    template: str | None = None
    workspace: str | None = None


class Reply(Record, frozen=True, kw_only=True):
    notice_id: str
    seq: int = 0
    text: str


class Dismissal(Record, frozen=True, kw_only=True):
    notice_id: str | None = None


def _prompt(store: Store, body: Values, key: str | None, uploads: Sequence[Upload] = ()) -> object:
    given = build(Prompt, body)
    sent = conversation.prompt(
        OPERATOR,
        store,
        given.text,
        work_item=given.work_item_id,
        external=given.external,
        may_answer=not given.no_answer,
        key=key,
        uploads=uploads,
    )
    return sent.receipt


def _settle(store: Store, body: Values, key: str | None, *, approve: bool) -> object:
    given = build(Verdict, body)
    name = approvals.settle(OPERATOR, store, given.approval_id, approve=approve, reason=given.reason, key=key)
    return {"id": name, "approved": approve}


def _wake(store: Store, body: Values, key: str | None) -> object:
    control.ask_for_wake(OPERATOR, store)
    return {"id": store.agent.name}


def _stop(store: Store, body: Values, key: str | None) -> object:
    control.stop(OPERATOR, store, key)
    return {"id": store.agent.name}


def _start(store: Store, body: Values, key: str | None) -> object:
    control.start(OPERATOR, store, key)
    return {"id": store.agent.name}


def _abort(store: Store, body: Values, key: str | None) -> object:
    return {"id": store.agent.name, "aborted": control.abort(OPERATOR, store, key)}


def _reply(store: Store, body: Values, key: str | None) -> object:
    given = build(Reply, body)
    told = notices.reply_to_shown(OPERATOR, store, given.notice_id, given.seq, given.text, key)
    return {"id": given.notice_id, "text": told}


def _acknowledge(store: Store, body: Values, key: str | None) -> object:
    return [notice for _, notice in notices.acknowledge(OPERATOR, [store.agent], build(Dismissal, body).notice_id)]


def _create_item(store: Store, body: Values, key: str | None) -> object:
    return {"id": items.create(OPERATOR, store, build(WorkItem, body), key)}


def _create_timer(store: Store, body: Values, key: str | None) -> object:
    name, _ = timers.create(OPERATOR, store, timer_from(body), key)
    return {"id": name}


# By the last part of the route: the status, and the action.
_ACTIONS: dict[str, tuple[int, Callable[[Store, Values, str | None], object]]] = {
    "prompt": (202, _prompt),
    "approve": (200, partial(_settle, approve=True)),
    "deny": (200, partial(_settle, approve=False)),
    "wake": (202, _wake),
    "stop": (200, _stop),
    "start": (200, _start),
    "abort": (200, _abort),
    "reply": (200, _reply),
    "ack": (200, _acknowledge),
    "work-items": (201, _create_item),
    "timers": (201, _create_timer),
}


def _with_flags(texts: dict[str, str]) -> Values:
    """A form has no booleans."""
    flags = {name: text == "true" for name, text in texts.items() if text in ("true", "false")}
    return {**texts, **{name: flags[name] for name in ("external", "no_answer") if name in flags}}


def routes(stores: Stores) -> list[Route]:
    async def create(request: Request) -> JSONResponse:
        name, given = request.path_params["agent"], build(NewAgent, await read_json(request))
        workspace = Path(os.path.expanduser(given.workspace)) if given.workspace else None
        made = await run_in_threadpool(agents.create, OPERATOR, stores.home, name, given.template, workspace)
        return JSONResponse({"id": made.name, "path": str(made.path)}, 201)

    async def act(name: str, request: Request) -> JSONResponse:
        agent = stores.home.agent(request.path_params["agent"])
        status, action = _ACTIONS[name]
        if name == "prompt" and request.headers.get("content-type", "").startswith("multipart/form-data"):
            texts, uploads = await read_form(request)
            body, action = _with_flags(texts), partial(_prompt, uploads=uploads)
        else:
            body = await read_json(request)
        key = idempotency_key(name, request.headers.get("idempotency-key"))
        return JSONResponse(as_json(await stores.work_on(agent, lambda store: action(store, body, key))), status)

    return [
        Route("/api/control/agents/{agent}/create", create, methods=["POST"]),
        *(Route(f"/api/control/agents/{{agent}}/{name}", partial(act, name), methods=["POST"]) for name in _ACTIONS),
    ]
