import click

from holon.cli import options, output
from holon.cli.options import Command
from holon.work import approvals
from holon.work.changes import changing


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
    store = options.the_store() if options.named_agent() else approvals.find_asker(options.the_home(), wanted)
    with changing(store) as change:
        name = approvals.settle(change, wanted, approve=approve, reason=reason)
    result = {"id": name, "agent": store.agent.name, "approved": approve}
    output.confirm(result, f"{'Approved' if approve else 'Denied'} {name}.")
