import click

from holon.cli import context, output
from holon.cli.options import Command
from holon.cli.status_text import agents_of, describe_question, print_agents
from holon.drivers import choice
from holon.home import daemon_code
from holon.views import fleet


@click.command(cls=Command)
def status() -> None:
    """Show all agents, with what waits on you first."""
    home = context.the_home()
    if outdated := daemon_code.warning(home):
        output.note(f"Warning: {outdated}.")
    agents = agents_of(home)
    if context.wants_json():
        output.out_json(agents)
        return
    for agent in agents:
        for question in agent.waiting_on_you:
            output.out(f"{agent.id} waits on you: {describe_question(agent.id, question)}\n")
    print_agents(agents)
    for problem in dict.fromkeys(problem for agent in agents for problem in agent.problems):
        output.out(problem)
    for warning in dict.fromkeys(warning for agent in agents for warning in agent.warnings):
        output.out(f"Warning: {warning}")
    if (spent := fleet.spent_today(home)).tokens:
        today = f"Today (UTC): {spent.tokens:,} tokens"
        output.out(f"{today}, costing {spent.cost:.2f}" if spent.cost else today)
    if agents and not choice.current(home):
        output.note("Nothing wakes the agents; type `holon daemon start`.")
