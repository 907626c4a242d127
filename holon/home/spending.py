"""The home's spending today. Each agent posts its own total, which its journal can always supply again."""

import os
from datetime import date, timedelta
from functools import reduce
from typing import NamedTuple

import msgspec

from holon.core.entries import Spent
from holon.home.layout import Agent, Home


class Total(NamedTuple):
    family: str
    tokens: int
    cost: float
    cached: int = 0


Totals = dict[str, Total]  # by agent


def post(agent: Agent, family: str, day: date, spent: Spent) -> None:
    with agent.home.lock("spending"):
        if _totals(agent.home, day + timedelta(days=1)):  # midnight has passed since it was counted
            return
        data = msgspec.json.encode((day, _totals(agent.home, day) | {agent.name: Total(family, *spent)}))
        # In place, since ext4 writes a file out at once when it is renamed over another. JSON allows trailing spaces.
        descriptor = os.open(agent.home.spending, os.O_WRONLY | os.O_CREAT, 0o600)
        try:
            os.write(descriptor, data.ljust(os.fstat(descriptor).st_size))
        finally:
            os.close(descriptor)


def of_others(agent: Agent, family: str, day: date) -> tuple[Spent, Spent]:
    """By the rest of the agent's family, which is named after its eldest; and by the rest of the home."""
    with agent.home.lock("spending"):
        others = [total for name, total in _totals(agent.home, day).items() if name != agent.name]
    return _sum([total for total in others if total.family == family]), _sum(others)


def _sum(totals: list[Total]) -> Spent:
    return reduce(Spent.plus, (Spent(*total[1:]) for total in totals), Spent())


def _totals(home: Home, day: date) -> Totals:
    try:
        posted_on, totals = msgspec.json.decode(home.spending.read_bytes(), type=tuple[date, Totals])
    except (OSError, msgspec.MsgspecError, UnicodeError):
        return {}
    return totals if posted_on == day else {}
