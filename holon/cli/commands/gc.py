import sys

import click

from holon.admin import retention
from holon.cli import context, output
from holon.cli.options import Command
from holon.drivers import log


@click.command(cls=Command)
@click.option("--dry-run", is_flag=True, help="Only list what would go.")
def gc(dry_run: bool) -> None:
    """Remove old task output, attachments, finished timers and checkpoints, and list them.

    It applies limits.keep_days, keep_bytes and keep_timers to every agent, or to --agent, and spares open work.
    It also compresses the journal's old segments, and prunes them if limits.keep_journal_days is set.
    """
    removed, failures = retention.collect_now(context.the_actor(), context.the_agents(), dry_run=dry_run)
    for failure in failures:
        output.note(f"holon: {failure}")
    if not dry_run:
        log.rotate(context.the_home())
    output.table(removed, {"bytes": lambda row: row.bytes, "path": lambda row: row.path}, "Nothing is due to go.")
    sys.exit(1 if failures else 0)
