import sys

import click

from holon.admin import retention
from holon.cli import options, output
from holon.cli.options import Command
from holon.core.errors import HolonError, explain
from holon.drivers import log
from holon.home.store import Store
from holon.work import authority


@click.command(cls=Command)
@click.option("--dry-run", is_flag=True, help="Only list what would go.")
def gc(dry_run: bool) -> None:
    """Remove old task output and attachments, and list them.

    It applies limits.keep_days and limits.keep_bytes to every agent, or to --agent, and spares open work.
    """
    authority.require_operator("remove old output")
    home = options.the_home()
    rows, has_failed = [], False
    for agent in options.the_agents():
        try:
            rows += [
                {"id": leftover.path.name, "agent": agent.name, "bytes": leftover.bytes, "path": str(leftover.path)}
                for leftover in retention.collect(Store(agent), dry_run=dry_run)
            ]
        except (HolonError, OSError) as error:
            output.note(f"holon: {agent.name}: {explain(error)}")
            has_failed = True
    if not dry_run:
        log.rotate(home)
    output.table(rows, {"bytes": lambda row: row["bytes"], "path": lambda row: row["path"]}, "Nothing is due to go.")
    sys.exit(has_failed)
