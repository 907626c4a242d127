"""Agents, and what waits on the operator, as several commands print them."""

from holon.cli import context, output
from holon.core.notices import Notice
from holon.core.status import Headline
from holon.core.text import verbatim
from holon.core.times import distance_to
from holon.home.layout import Home
from holon.system import clock
from holon.views import fleet
from holon.views.notices import as_shown

NO_DRIVER = "Nothing wakes the agents; type `holon daemon start`."


def agents_of(home: Home) -> list[Headline]:
    """In full for --json, which takes longer."""
    return list(fleet.statuses(home)) if context.wants_json() else fleet.headlines(home)


def print_agents(agents: list[Headline]) -> None:
    columns: output.Columns[Headline] = {
        "agent": lambda agent: agent.id,
        "state": lambda agent: agent.state,
        "open": lambda agent: agent.open_work_items,
        "wakes": lambda agent: output.when(agent.next_wake_at),
        "detail": lambda agent: agent.detail,
    }
    output.table(agents, columns, 'No agents yet; try `holon run "…"` or `holon agent create NAME`.')


def describe_notice(notice: Notice) -> str:
    """Its text, and on indented lines its remedy and its age."""
    age = distance_to(min(notice.since, clock.now()), clock.now())
    if notice.is_waiting:
        return f"{verbatim(notice.text)}\n  {notice.remedy}\n  asked {age}"
    if notice.kind == "brief":
        return f"{notice.text} ({age})"
    dismissal = f"; `holon ack {notice.id}` dismisses it" if as_shown(notice).dismissible else ""
    details = filter(None, (notice.remedy, age + dismissal))
    return "\n".join([notice.text.replace("\n", "\n    "), *(f"  {line}" for line in details)])


def dismissed_problems(agent: Headline) -> list[str]:
    shown = {notice.text for notice in agent.notices}
    return [problem for problem in agent.problems if problem not in shown]
