"""What the routes share: the agents' stores, and reading a request's body."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request

from holon.core.errors import InvalidError
from holon.core.records import Values
from holon.home.layout import Agent, Home
from holon.home.store import Store

T = TypeVar("T")

BODY_SECONDS = 120
LARGEST_JSON = 2 * 2**20
CACHED_STORES = 64
_HANG_UP = {"Connection": "close"}


class Desk:
    def __init__(self, home: Home) -> None:
        self.home = home
        self._locks: dict[str, asyncio.Lock] = {}
        self._stores: dict[str, Store] = {}

    async def work_on(self, agent: Agent, operation: Callable[[Store], T]) -> T:
        """In a thread, since it may wait for a lock or the disk; one at a time, so that no agent takes all threads."""
        async with self._locks.setdefault(agent.name, asyncio.Lock()):
            store = self._stores.pop(agent.name, None) or Store(agent)
            self._stores[agent.name] = store  # last, so that the least recently used is first
            if len(self._stores) > CACHED_STORES:
                del self._stores[next(iter(self._stores))]
            return await run_in_threadpool(operation, store)


async def read_body(request: Request, limit: int) -> bytes:
    too_large = HTTPException(413, f"the body is over the limit of {limit} bytes; send less", _HANG_UP)
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > limit:
                    raise too_large
    except TimeoutError:
        raise HTTPException(408, f"the body took over {BODY_SECONDS} s; send it again", _HANG_UP) from None
    return bytes(body)


async def read_json(request: Request) -> Values:
    try:
        return msgspec.json.decode(await read_body(request, LARGEST_JSON) or b"{}", type=Values)
    except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
        raise InvalidError(f"the body is not a JSON object ({error}); send one") from None
