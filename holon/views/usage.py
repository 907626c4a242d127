"""What the model requests have cost."""

from collections.abc import Collection, Sequence
from datetime import date

from holon.home import spending
from holon.home.layout import Agent, Home
from holon.home.spending import Charge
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

    def add(self, charge: Charge) -> None:
        self.requests += 1
        self.input_tokens += charge.input
        self.cached_tokens += charge.cached
        self.output_tokens += charge.output
        self.cost = round(self.cost + charge.cost, 6)
        self.estimated |= charge.estimated


def breakdown(home: Home, by: Sequence[str], since: date, only: Agent | None = None) -> list[UsageRow]:
    rows: dict[tuple[str, ...], UsageRow] = {}
    for charge in charges(home, since, only):
        values = (charge.agent, charge.at.date().isoformat(), charge.work_item, charge.cause, charge.model)
        dimensions = dict(zip(DIMENSIONS, values, strict=True))
        group = {name: dimensions[name] for name in by}
        key = tuple(group.values())
        rows.setdefault(key, UsageRow(id="/".join(key), group=group)).add(charge)
    return [rows[key] for key in sorted(rows)]


def charges(home: Home, since: date, only: Agent | None = None, *, but_for: Collection[str] = ()) -> list[Charge]:
    """Each request once, though its agent may have been deleted, copied or given another name.

    The journals of the agents in `but_for` are not read, so only what they have posted counts.
    """
    found, present = list(spending.posted(home, since)), set(home.agent_names())
    known = {charge.request: charge for charge in found}
    for agent in [only] if only else home.all_agents():
        for charge in () if agent.name in but_for else spending.journalled(agent, since):
            if (earlier := known.setdefault(charge.request, charge)) is charge:
                found.append(charge)
            elif earlier.agent not in present:
                earlier.agent = agent.name
    return [charge for charge in found if only is None or charge.agent == only.name]
