from typing import Annotated

from msgspec import to_builtins

from holon.core.errors import HolonError
from holon.core.records import Values
from holon.tools.base import Call, Tool
from holon.views import memory
from holon.work import orders

PASSAGES = 6


class MemorySearch(Tool, frozen=True, kw_only=True):
    """Search your notes, your briefs and all past turns by keywords."""

    query: str

    def run(self, call: Call) -> Values:
        return {"passages": to_builtins(memory.search(call.store.view(), self.query, PASSAGES))}


class Remember(Tool, frozen=True, kw_only=True):
    """Make a lasting rule or preference of the operator's a standing order, as soon as they state it."""

    quote: Annotated[str, "their exact words, in whole sentences"]

    def run(self, call: Call) -> Values:
        if call.store.agent.is_ephemeral:
            raise HolonError("not remembered: you last for this one job only; tell the operator so")
        text = orders.as_said(call.store.agent, self.quote)
        return call.once(
            lambda change: {"order": text, "status": "remembered" if orders.add(change, text) else "already_remembered"}
        )
