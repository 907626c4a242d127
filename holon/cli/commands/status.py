import shlex

import click

from holon.cli import options, output
from holon.cli.options import Command
from holon.core.records import Values
from holon.core.text import verbatim
from holon.drivers import choice
from holon.work import sleepers


@click.command(cls=Command)
def status() -> None:
    """Show all agents, with what waits on you first."""
    if options.wants_json():
        print_json()
        return
    home = options.the_home()
    agents = sleepers.headlines(home)
    for agent in agents:
        for waiting in agent["waiting_on_you"]:
            output.out(f"{agent['id']} waits on you: {describe_waiting(agent, waiting)}\n")
    print_agents(agents)
    for problem in dict.fromkeys(problem for agent in agents for problem in agent["problems"]):
        output.out(problem)
    if tokens := sum(agent.get("tokens_today", 0) for agent in agents):
        cost = sum(agent.get("cost_today", 0) for agent in agents)
        output.out(f"Today (UTC): {tokens:,} tokens" + f", costing {cost:.2f}" * bool(cost))
    if agents and not choice.current(home):
        output.note("Nothing wakes the agents; type `holon daemon start`.")


def print_json() -> None:
    from holon.views import reports

    output.out_json(reports.all_agents(options.the_home()))


def print_agents(agents: list[Values]) -> None:
    columns: output.Columns = {
        "agent": lambda agent: agent["id"],
        "state": lambda agent: agent["state"],
        "open": lambda agent: agent["open_work_items"],
        "wakes": lambda agent: output.when(agent.get("next_wake_at")),
        "detail": lambda agent: agent["detail"],
    }
    output.table(agents, columns, 'No agents yet; try `holon run "…"` or `holon agent create NAME`.')


def describe_waiting(agent: Values, waiting: Values) -> str:
    subject = f"{waiting['id']}: " if waiting["kind"] == "blocked" else ""
    return f"{subject}{verbatim(waiting['text'])}\n  {how_to_settle(agent['id'], waiting)}"


def how_to_settle(agent: str, waiting: Values) -> str:
    name = f"--agent {shlex.quote(agent)} {shlex.quote(waiting['id'])}"
    if waiting["kind"] == "approval":
        return f"holon approve {name}   (or deny)"
    return f"holon answer {name} TEXT" if waiting["kind"] == "question" else f"holon work-item edit {name}"
