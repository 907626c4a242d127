"""What the model requests have cost, from the journals."""

from collections.abc import Iterator, Sequence
from datetime import date

from holon.core import entries as e
from holon.home.journal import Journal
from holon.home.layout import Agent
from holon.views.base import Info

DIMENSIONS = ("agent", "day", "item", "cause", "model")


class UsageRow(Info, kw_only=True):
    inlined = "group"

    id: str
    group: dict[str, str]  # its value in each of the chosen dimensions
    requests: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0.0
    estimated: bool = False

    def add(self, usage: e.Usage) -> None:
        self.requests += 1
        self.input_tokens += usage.input
        self.cached_tokens += usage.cached
        self.output_tokens += usage.output
        self.cost = round(self.cost + usage.cost, 6)
        self.estimated |= usage.estimated


def breakdown(agents: Sequence[Agent], by: Sequence[str], since: date) -> list[UsageRow]:
    rows: dict[tuple[str, ...], UsageRow] = {}
    for agent in agents:
        for dimensions, usage in _requests(agent, since):
            group = {name: dimensions[name] for name in by}
            key = tuple(group.values())
            rows.setdefault(key, UsageRow(id="/".join(key), group=group)).add(usage)
    return [rows[key] for key in sorted(rows)]


def _requests(agent: Agent, since: date) -> Iterator[tuple[dict[str, str], e.Usage]]:
    for entry in Journal(agent.journal).newest_first():
        if entry.at.date() < since:
            return
        if isinstance(entry, e.Charged) and (usage := entry.usage):
            values = (agent.name, entry.at.date().isoformat(), usage.work_item, usage.cause, entry.model)
            yield dict(zip(DIMENSIONS, values, strict=True)), usage
