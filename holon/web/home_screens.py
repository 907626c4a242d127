"""The screens about all agents: what needs you, and the last days."""

from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from functools import cache

from starlette.requests import Request

from holon.core.errors import HolonError, InvalidError
from holon.home.layout import Agent, Home
from holon.home.store import Store, View
from holon.system import clock
from holon.views import activity, briefs, fleet
from holon.views.notices import ShownNotice
from holon.web import charts
from holon.web.cards import Card, card_of
from holon.web.paging import Page, number_in
from holon.web.rendering import Screen

HomeScreen = Callable[[Home, Request], Screen]

# On one screen.
NOTICES = 20
BRIEFS = 8
AGENTS = 50
LANES = 20

_BY_INTEREST = ("broken", "parked", "waiting_on_you", "working", "ready", "sleeping", "idle", "stopped", "elsewhere")


def overview(home: Home, request: Request) -> Screen:
    agents = fleet.headlines(home)
    notices = fleet.notices_of(agents)
    needs = [pair for pair in notices if pair[1].kind != "brief"]
    finished = [pair for pair in reversed(notices) if pair[1].kind == "brief"]
    query = request.query_params.get("q", "").strip()
    matching = [agent for agent in agents if query.casefold() in agent.id.casefold()]
    matching.sort(key=lambda agent: _BY_INTEREST.index(agent.state))
    needs_page = Page.of(request, "notices", needs, NOTICES)
    finished_page = Page.of(request, "briefs", finished, BRIEFS)
    return Screen(
        "overview.html",
        {
            "needs": needs_page,
            "cards": _cards(home, needs_page.rows),
            "finished": finished_page,
            "briefs": _briefs(home, finished_page.rows),
            "agents": Page.of(request, "agents", matching, AGENTS),
            "agent_count": len(agents),
            "working": sum(agent.state == "working" for agent in agents),
            "query": query,
            "spent": fleet.spent_today(home),
        },
    )


def _cards(home: Home, notices: list[tuple[str, ShownNotice]]) -> list[Card]:
    @cache
    def view_of(name: str) -> View:
        return Store(Agent(home, name)).view()

    cards = []
    for name, notice in notices:
        try:
            cards.append(card_of(view_of(name), notice))
        except (HolonError, OSError):  # which may be just what the notice says
            cards.append(Card(name, notice))
    return cards


def _briefs(home: Home, notices: list[tuple[str, ShownNotice]]) -> list[tuple[str, briefs.BriefInfo]]:
    found = []
    for name, notice in notices:
        with suppress(FileNotFoundError):  # deleted by hand
            found.append((name, briefs.brief_of(Agent(home, name), notice.subject)))
    return found


def last_days(home: Home, request: Request) -> Screen:
    if (days := number_in(request, "days") or 1) not in (1, 7):
        raise InvalidError("the picture is of a day or of a week; give days=1 or days=7")
    now = clock.now()
    axis = charts.Axis(now - timedelta(days=days), now)
    agents = Page.of(request, "agents", activity.by_last_activity(home), LANES)
    spending = charts.spending(activity.days(home, 7))
    return Screen(
        "activity.html",
        {
            "days": days,
            "agents": agents,
            "lanes": [charts.drawn(activity.lane(agent, axis.since, now), axis) for agent in agents.rows],
            "ticks": axis.ticks(clock.zone()),
            "zone": now.astimezone(clock.zone()).tzname(),
            "spending": spending,
            "nearest_limit": lambda name: charts.nearest(activity.limits_today(Agent(home, name)), spending.in_money),
        },
    )


SCREENS: dict[str, HomeScreen] = {"/": overview, "/activity": last_days}
