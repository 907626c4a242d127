"""The agents' stores, kept between requests so that each reads only what is new."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from starlette.concurrency import run_in_threadpool

from holon.home.layout import Agent, Home
from holon.home.store import Store

T = TypeVar("T")

CACHED_STORES = 64


class Stores:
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
