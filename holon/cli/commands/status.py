import sys

import click

from holon.cli import context, output
from holon.cli.options import Command
from holon.cli.status_text import NO_DRIVER, agents_of, describe_notice, dismissed_problems, print_agents
from holon.core.notices import Health, health_of
from holon.core.status import Headline
from holon.core.text import one_line
from holon.drivers import choice
from holon.home import daemon_code
from holon.views import fleet
from holon.views.notices import ShownNotice

MOST_BRIEFS = 5
MOST_FAILURES = 20
_EXIT_STATUS: dict[Health, int] = {"well": 0, "failing": 1, "waiting": 3}


@click.command(cls=Command)
@click.option("--check", is_flag=True, help="Exit 1 if something is broken or has failed, and 3 if it waits on you.")
def status(check: bool) -> None:
    """Show all agents, with what waits on you first."""
    home = context.the_home()
    if outdated := daemon_code.warning(home):
        output.note(f"Warning: {outdated}.")
    agents = agents_of(home)
    if context.wants_json():
        output.out_json(agents)
    else:
        _print(agents)
        if (spent := fleet.spent_today(home)).tokens:
            today = f"Today (UTC): {spent.tokens:,} tokens"
            output.out(f"{today}, costing {spent.cost:.2f}" if spent.cost else today)
        if agents and not choice.current(home):
            output.note(NO_DRIVER)
    if check:
        sys.exit(_EXIT_STATUS[health_of(notice for agent in agents for notice in agent.notices)])


def _print(agents: list[Headline]) -> None:
    notices = fleet.notices_of(agents)
    for agent, notice in notices:
        if notice.is_waiting:
            output.out(f"{agent} waits on you: {describe_notice(notice)}\n")
    print_agents(agents)
    _print_troubles(agents, fleet.troubles_of(agents))
    for warning in dict.fromkeys(warning for agent in agents for warning in agent.warnings):
        output.out(f"Warning: {warning}")
    for agent, notice in [pair for pair in notices if pair[1].kind == "brief"][-MOST_BRIEFS:]:
        output.note(f"{agent}: {describe_notice(notice)}")  # on stderr, since scripts take further lines for trouble


def _print_troubles(agents: list[Headline], troubles: list[tuple[str, ShownNotice]]) -> None:
    problems = {problem for agent in agents for problem in agent.problems}  # each of these names its own place
    for number, (agent, notice) in enumerate(troubles):
        label = "" if notice.text in problems else f"{agent}: "
        text = describe_notice(notice) if number < MOST_FAILURES else one_line(notice.text, 2000)
        output.out(f"Warning: {label}{text}" if notice.kind == "warning" else label + text)
    for problem in dict.fromkeys(problem for agent in agents for problem in dismissed_problems(agent)):
        output.out(f"Acknowledged, but not mended: {problem}")


@click.command(cls=Command)
@click.argument("name", metavar="ID", required=False)
def ack(name: str | None) -> None:
    """Dismiss what has failed.

    ID is a notice's, or that of the WorkItem, timer or callback that it is about. Without one, every notice that asks
    nothing of you is dismissed. The cause is not mended by that, and a question stays open.
    """
    from holon.actions.notices import acknowledge

    dismissed = acknowledge(context.the_actor(), context.the_agents(), name)
    lines = dict.fromkeys(f"Dismissed: {one_line(notice.text)}" for _, notice in dismissed)
    rows = [{"id": notice.id, "agent": agent, "text": notice.text} for agent, notice in dismissed]
    output.confirm(rows, "\n".join(lines) or "There is nothing to dismiss.")
