"""The home's spending today. Each agent posts its own total, which its journal can always supply again."""

import os
from datetime import date, timedelta

import msgspec

from holon.core.spend import Spent
from holon.home.layout import Agent, Home

Totals = dict[str, tuple[str, int, float]]  # by agent: its family, tokens and cost


def post(agent: Agent, family: str, day: date, spent: Spent) -> None:
    with agent.home.lock("spending"):
        if _totals(agent.home, day + timedelta(days=1)):  # midnight has passed since it was counted
            return
        data = msgspec.json.encode((day, _totals(agent.home, day) | {agent.name: (family, *spent)}))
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
    return _sum([total for total in others if total[0] == family]), _sum(others)


def _sum(totals: list[tuple[str, int, float]]) -> Spent:
    return Spent(sum(tokens for _, tokens, _ in totals), sum(cost for _, _, cost in totals))


def _totals(home: Home, day: date) -> Totals:
    try:
        posted_on, totals = msgspec.json.decode(home.spending.read_bytes(), type=tuple[date, Totals])
    except (OSError, msgspec.MsgspecError, UnicodeError):
        return {}
    return totals if posted_on == day else {}
