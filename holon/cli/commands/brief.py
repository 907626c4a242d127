import click

from holon.cli import context, options, output
from holon.cli.listing import Listing
from holon.views.briefs import BriefInfo, oldest_first, one_brief


@click.group(cls=options.Group)
def brief() -> None:
    """Read what came of finished WorkItems."""


@brief.command("list")
@options.all_option
@options.since_option("Only those that have ended since then.")
def list_briefs() -> None:
    """List briefs, oldest first."""
    columns: output.Columns[BriefInfo] = {
        "id": lambda brief: brief.id,
        "outcome": lambda brief: brief.outcome,
        "verified": lambda brief: {True: "yes", False: "no", None: ""}[brief.verified],
        "ended": lambda brief: output.when(brief.ended_at),
        "objective": lambda brief: brief.objective,
    }
    Listing("briefs", lambda store: oldest_first(store.agent)).print(columns)


@brief.command()
@click.argument("name", metavar="[ID]", required=False, shell_complete=options.completes("work_item"))
def show(name: str | None) -> None:
    """Print a WorkItem's brief, or the agent's latest."""
    found = one_brief(context.the_agent(), name)
    output.show(found, found.text.rstrip())
