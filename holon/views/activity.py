"""The last days of a home: a lane for each agent, and what was spent against the limits."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import islice

from holon.core import entries as e
from holon.core import spend
from holon.core.errors import HolonError, explain
from holon.core.lanes import Mark, Span, lane_of
from holon.core.settings import Settings
from holon.home import config, spending
from holon.home.journal import Journal
from holon.home.layout import Agent, Home, scan
from holon.system import clock
from holon.views.base import Info

LOOK_BACK = 2000  # entries before a lane's start, in which a wait that reaches into it may have begun


class Lane(Info, kw_only=True):
    id: str
    spans: list[Span] = []
    marks: list[Mark] = []
    problem: str | None = None  # why its journal cannot be read


class Limit(Info, kw_only=True):
    key: str
    used: float
    limit: float


class Spend(Info, kw_only=True):
    id: str  # of an agent
    tokens: int
    cost: float


class Day(Info, kw_only=True):
    id: str  # its date in UTC, as the limits count
    agents: list[Spend]
    limits: list[Limit]  # the home's


def by_last_activity(home: Home) -> list[Agent]:
    def written_at(agent: Agent) -> float:
        return max((entry.stat().st_mtime for entry in scan(agent.journal)), default=0)

    return sorted(home.all_agents(), key=written_at, reverse=True)


def lane(agent: Agent, since: datetime, now: datetime) -> Lane:
    try:
        spans, marks = lane_of(reversed(list(_back_to(agent, since))), since, now)
    except (HolonError, OSError) as error:
        return Lane(id=agent.name, problem=explain(error))
    return Lane(id=agent.name, spans=spans, marks=marks)


def _back_to(agent: Agent, since: datetime) -> Iterator[e.Entry]:
    entries = Journal(agent.journal).newest_first()
    for entry in entries:
        yield entry
        if entry.at < since:
            break
    yield from islice(entries, LOOK_BACK)


def days(home: Home, count: int) -> list[Day]:
    """Oldest first, and ending with today. The limits are those in force now."""
    today, settings = clock.now().date(), Settings()
    with suppress(HolonError):  # a notice says so
        settings = Settings(home=config.read_home_config(home))
    found = []
    for day in (today - timedelta(days=back) for back in reversed(range(count))):
        totals = spending.totals(home, day)
        agents = [Spend(id=name, tokens=one.tokens, cost=round(one.cost, 6)) for name, one in totals.items()]
        found.append(Day(id=str(day), agents=agents, limits=_limits(settings, "home_day", list(totals.values()))))
    return found


def limits_today(agent: Agent) -> list[Limit]:
    """An agent shares them with its ancestors and its children. Empty if its settings cannot be read."""
    try:
        settings, family = config.read_settings(agent), config.lineage(agent)[-1].name
    except (HolonError, OSError):
        return []
    totals = spending.totals(agent.home, clock.now().date()).values()
    return _limits(settings, "day", [total for total in totals if total.family == family])


def _limits(settings: Settings, scope: str, totals: list[spending.Total]) -> list[Limit]:
    whole = spending.sum_of(totals)
    gauges = spend.gauges(settings, {scope: e.Spent(whole.tokens, whole.cost, whole.cached)})
    return [Limit(key=gauge.key, used=round(gauge.used, 6), limit=gauge.limit) for gauge in gauges]
