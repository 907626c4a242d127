"""All the agents of a home. `holon status` starts here, so what reads an agent is imported only when it is needed."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING, TypeVar

from msgspec.structs import replace

from holon.core.errors import HolonError
from holon.core.notices import urgency
from holon.core.status import Headline
from holon.home import skills, spending, strays
from holon.home.layout import Home
from holon.system import clock, durable
from holon.views.notices import ShownNotice, as_shown
from holon.work import waking
from holon.work.waking.files import edited_after_their_briefs

if TYPE_CHECKING:
    from holon.views.status import AgentStatus

H = TypeVar("H", bound=Headline)


def headlines(home: Home) -> list[Headline]:
    """Each agent's line in `holon status`, from the note of its last wake if that still holds."""
    now = clock.now()
    totals = spending.totals(home, now.date())
    # No agent's note vouches for these.
    has_shared_problem = skills.problems_in(home.skills) or strays.of_home(home) or durable.is_full(home.agents)
    found = []
    for agent in home.all_agents():
        note = None if has_shared_problem else waking.asleep(agent)
        if note and note.headline and not edited_after_their_briefs(agent):
            spent = totals.get(agent.name, spending.Total())
            note.headline.notices = [notice for notice in note.headline.notices if not notice.has_lapsed(now)]
            found.append(replace(note.headline, tokens_today=spent.tokens, cost_today=round(spent.cost, 6)))
        else:
            from holon.views.status import status_even_if_broken

            found.append(status_even_if_broken(agent))
    return _most_urgent_first(found)


def statuses(home: Home) -> "list[AgentStatus]":
    from holon.views.status import status_even_if_broken

    return _most_urgent_first([status_even_if_broken(agent) for agent in home.all_agents()])


def spent_today(home: Home) -> spending.Total:
    """With the agents that have been deleted since."""
    return spending.sum_of(spending.totals(home, clock.now().date()).values())


def last_active(home: Home) -> str | None:
    from holon.home.store import Store

    active = {}
    for agent in home.all_agents():
        with suppress(HolonError):  # `status` tells of a journal that cannot be read
            if at := Store(agent).view().ledger.active_at:
                active[agent.name] = at
    return max(active, key=active.__getitem__, default=None)


def notices_of(agents: Sequence[Headline]) -> list[tuple[str, ShownNotice]]:
    """Each with its agent, the most urgent first. One about a file that all share comes once."""
    first_with: dict[tuple[str, str], tuple[str, ShownNotice]] = {}
    for agent in agents:
        for notice in agent.notices:
            owner = "" if notice.text in agent.problems else agent.id
            first_with.setdefault((owner, notice.id), (agent.id, as_shown(notice)))
    return sorted(first_with.values(), key=lambda pair: urgency(pair[1]))


def troubles_of(agents: Sequence[Headline]) -> list[tuple[str, ShownNotice]]:
    """The notices of what has failed, and then the warnings."""
    return [(agent, notice) for agent, notice in notices_of(agents) if notice.kind in ("failure", "warning")]


def active_since(home: Home, since: datetime) -> set[str]:
    """One that cannot be read counts, so that it is not hidden."""
    from holon.home.store import Store

    found = set(home.agent_names())
    for agent in home.all_agents():
        with suppress(HolonError, OSError):
            if (at := Store(agent).view().ledger.active_at) is None or at < since:
                found.discard(agent.name)
    return found


def _most_urgent_first(agents: list[H]) -> list[H]:
    return sorted(agents, key=lambda agent: not agent.needs_you)
