"""Threads for whatever touches the disk, since it may wait for a lock and the screen must not."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from threading import Thread
from typing import Any, TypeVar

T = TypeVar("T")


class Lane:
    """One thread, which does its jobs in order. Unlike an executor's, it does not keep the process from leaving."""

    def __init__(self) -> None:
        self._jobs: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()
        self._thread = Thread(target=self._work, daemon=True)
        self._thread.start()

    def do(self, job: Callable[[], T]) -> asyncio.Future[T]:
        future: Future[T] = Future()
        future.set_running_or_notify_cancel()  # a prompt sent just before Ctrl+C is still saved
        self._jobs.put((job, future))
        return asyncio.wrap_future(future)

    def close(self) -> None:
        self._jobs.put(None)

    def finish(self) -> None:
        """Wait for the jobs that were given."""
        self.close()
        self._thread.join()

    def _work(self) -> None:
        while given := self._jobs.get():
            job, future = given
            try:
                future.set_result(job())
            except Exception as error:
                future.set_exception(error)
