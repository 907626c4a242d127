"""POST /callbacks/MODE/TOKEN. The token is the credential."""

import time

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from holon.actions.deliveries import receive
from holon.core.callback_tokens import digest
from holon.home.layout import Agent
from holon.home.store import Store
from holon.serving.bodies import read_body
from holon.serving.stores import Stores
from holon.work import deliveries

LARGEST_BODY = 25 * 2**20  # GitHub's own cap
BURST_SECONDS = 2


class Buckets:
    """Each callback's allowance of requests, which refills at a steady rate."""

    def __init__(self) -> None:
        self._levels: dict[str, tuple[float, float]] = {}

    def take(self, name: str, per_second: int) -> None:
        now, capacity = time.monotonic(), per_second * BURST_SECONDS
        level, at = self._levels.get(name, (capacity, now))
        level = min(level + (now - at) * per_second, capacity)
        if level < 1:
            raise deliveries.TooManyError(f"over {per_second} requests a second; send this one again later")
        self._levels[name] = (level - 1, now)


def routes(stores: Stores) -> list[Route]:
    buckets = Buckets()
    owners: dict[str, Agent] = {}

    async def post(request: Request) -> JSONResponse:
        route, token = request.path_params["route"], request.path_params["token"]
        agent = owners.get(hashed := digest(token))
        if agent is None or not deliveries.owns(agent, hashed):  # finding it takes a look at every agent
            agent = owners[hashed] = await run_in_threadpool(deliveries.owner_of, stores.home, hashed)

        def admit(store: Store) -> None:
            view = store.view()
            buckets.take(deliveries.find(view, route, token).digest, view.settings.limit("callbacks_per_second"))

        await stores.work_on(agent, admit)  # before the body, so that a refusal is quick
        body = await read_body(request, LARGEST_BODY)

        receipt = await stores.work_on(agent, lambda store: receive(store, route, token, request.headers, body))
        if receipt.challenge is not None:
            return JSONResponse({"challenge": receipt.challenge})
        status = 200 if receipt.from_slack else 202  # Slack's manual asks for "200 OK"
        return JSONResponse({"accepted": True, "duplicate": not receipt.is_new}, status)

    return [Route("/callbacks/{route}/{token}", post, methods=["POST"])]
