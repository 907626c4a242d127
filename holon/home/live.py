"""The text of the reply that is streaming in, for whoever is watching. The journal gets the reply when it is whole."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from holon.home.layout import Agent
from holon.system import locks


@contextmanager
def showing(agent: Agent) -> Iterator[Callable[[str], None]]:
    def show(text: str) -> None:
        with suppress(OSError), open(agent.live, "a", encoding="utf-8", errors="replace") as file:
            file.write(text)

    agent.live.unlink(missing_ok=True)
    try:
        yield show
    finally:
        agent.live.unlink(missing_ok=True)


def read(agent: Agent) -> str:
    """Nothing, if the runner that wrote it has died."""
    try:
        return "" if locks.holder(agent.run_lock) is None else agent.live.read_text("utf-8", "replace")
    except FileNotFoundError:
        return ""
