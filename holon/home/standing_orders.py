"""standing-orders.md: free text, to which Holon adds a list item for each order."""

import os

from holon.core.errors import HolonError
from holon.core.rewriting import TextFile
from holon.core.text import decode
from holon.home import config, documents
from holon.home.layout import Agent
from holon.system import durable


def read(agent: Agent) -> str:
    return config.read_guidance(agent.standing_orders)


def holds(text: str, order: str) -> bool:
    return any(line.strip().removeprefix("- ") == order for line in text.splitlines())


def with_order(text: str, order: str) -> str:
    return f"{text.rstrip()}\n- {order}\n".lstrip("\n")


def require_writable(agent: Agent) -> None:
    """Before the order is journalled, since an effect that cannot be carried out would block all later ones."""
    path = agent.standing_orders.resolve()
    if not os.access(path.parent, os.W_OK) or (path.exists() and not (path.is_file() and os.access(path, os.W_OK))):
        raise HolonError(f"not remembered: {agent.standing_orders} cannot be written; tell the operator")


def append(agent: Agent, order: str) -> None:
    """In the file's own encoding and line endings. It is safe to do again."""

    def edit(data: bytes) -> bytes:
        if holds(text := decode(data), order):
            return data
        file, ending = TextFile(agent.standing_orders.name, data), "\r\n" if "\r\n" in text else "\n"
        gap = ending if text and not text.endswith("\n") else ""
        return data + f"{gap}- {order}{ending}".encode(file.encoding)

    if agent.standing_orders.exists():
        durable.revise(agent.standing_orders, edit, documents.LARGEST)
    else:
        durable.write(agent.standing_orders, edit(b""))
