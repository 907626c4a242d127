from msgspec import to_builtins

from holon.core.records import Values
from holon.tools.base import Call, Tool
from holon.views import memory

PASSAGES = 6


class MemorySearch(Tool, frozen=True, kw_only=True):
    """Search your notes, your briefs and all past turns by keywords."""

    query: str

    def run(self, call: Call) -> Values:
        return {"passages": to_builtins(memory.search(call.store.view(), self.query, PASSAGES))}
