"""The text of the reply that is streaming in, for whoever is watching. The journal gets the reply when it is whole.

The file's first line says which request the text belongs to.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from holon.home.layout import Agent
from holon.system import locks


class Request(NamedTuple):
    after: int  # the journal's last `seq` when it was made
    mark: str  # which tells it from one that was broken off without a new entry


@contextmanager
def showing(agent: Agent, after: int) -> Iterator[Callable[[str], None]]:
    heading = f"{after} {os.urandom(4).hex()}\n"

    def show(text: str) -> None:
        with suppress(OSError), open(agent.live, "ab") as file:
            # A server may send the halves of a surrogate pair apart.
            file.write((text if file.tell() else heading + text).encode(errors="surrogatepass"))

    agent.live.unlink(missing_ok=True)
    try:
        yield show
    finally:
        agent.live.unlink(missing_ok=True)


def read(agent: Agent) -> str:
    return read_on(agent, None, 0)[1].decode(errors="replace")


def read_on(agent: Agent, known: Request | None, offset: int) -> tuple[Request | None, bytes]:
    """From `offset` if the request is still the `known` one, and else from its start. Nothing, if its runner died."""
    with suppress(FileNotFoundError), open(agent.live, "rb") as file:
        after, _, mark = file.readline(100).decode(errors="replace").partition(" ")
        if after.isdecimal() and mark.endswith("\n") and locks.holder(agent.run_lock) is not None:
            request = Request(int(after), mark.strip())
            file.seek(offset if request == known else 0, os.SEEK_CUR)
            return request, file.read()
    return None, b""
