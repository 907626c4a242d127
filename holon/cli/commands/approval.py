import click

from holon.actions import approvals
from holon.cli import context, options, output
from holon.cli.options import Command
from holon.work.approvals import find_asker


@click.command(cls=Command)
@options.id_argument("approval")
def approve(name: str) -> None:
    """Let a command that is waiting for you run, once."""
    _settle(name, approve=True, reason="")


@click.command(cls=Command)
@options.id_argument("approval")
@click.option("--reason", type=options.text, default="", metavar="TEXT", help="What the agent is told.")
def deny(name: str, reason: str) -> None:
    """Refuse a command that is waiting for you."""
    _settle(name, approve=False, reason=reason)


def _settle(wanted: str, *, approve: bool, reason: str) -> None:
    store = context.the_store() if context.named_agent() else find_asker(context.the_home(), wanted)
    name = approvals.settle(context.the_actor(), store, wanted, approve=approve, reason=reason)
    result = {"id": name, "agent": store.agent.name, "approved": approve}
    output.confirm(result, f"{'Approved' if approve else 'Denied'} {name}.")
