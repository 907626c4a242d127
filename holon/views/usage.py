"""What the model requests have cost, from the journals."""

from collections.abc import Iterator, Sequence
from datetime import date

from holon.core import entries as e
from holon.core.records import Values
from holon.home.journal import Journal
from holon.home.layout import Agent

DIMENSIONS = ("agent", "day", "item", "cause", "model")
_SUMS = ("requests", "input_tokens", "cached_tokens", "output_tokens", "cost")


def breakdown(agents: Sequence[Agent], by: Sequence[str], since: date) -> list[Values]:
    rows: dict[tuple[str, ...], Values] = {}
    for request in (request for agent in agents for request in _requests(agent, since)):
        key = tuple(request[name] for name in by)
        row = rows.setdefault(key, {"id": "/".join(key), **dict(zip(by, key, strict=True)), **dict.fromkeys(_SUMS, 0)})
        for name in _SUMS:
            row[name] = round(row[name] + request[name], 6)
        row["estimated"] = row.get("estimated", False) or request["estimated"]
    return [rows[key] for key in sorted(rows)]


def _requests(agent: Agent, since: date) -> Iterator[Values]:
    for entry in Journal(agent.journal).newest_first():
        if entry.at.date() < since:
            return
        if isinstance(entry, e.Reply | e.Compacted) and (usage := entry.usage):
            yield {
                "agent": agent.name,
                "day": entry.at.date().isoformat(),
                "item": usage.work_item,
                "cause": usage.cause,
                "model": entry.model,
                "requests": 1,
                "input_tokens": usage.input,
                "cached_tokens": usage.cached,
                "output_tokens": usage.output,
                "cost": usage.cost,
                "estimated": usage.estimated,
            }
