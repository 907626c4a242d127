"""Agents, and what waits on the operator, as several commands print them."""

import shlex

from holon.cli import context, output
from holon.core.status import Headline, Question
from holon.core.text import verbatim
from holon.home.layout import Home
from holon.views import fleet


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


def describe_question(agent: str, question: Question) -> str:
    subject = f"{question.id}: " if question.kind == "blocked" else ""
    return f"{subject}{verbatim(question.text)}\n  {how_to_settle(agent, question)}"


def how_to_settle(agent: str, question: Question) -> str:
    name = f"--agent {shlex.quote(agent)} {shlex.quote(question.id)}"
    if question.kind == "approval":
        return f"holon approve {name}   (or deny)"
    return f"holon answer {name} TEXT" if question.kind == "question" else f"holon work-item edit {name}"
