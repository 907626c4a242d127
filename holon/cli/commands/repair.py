import sys
from collections.abc import Iterator

import click

from holon.admin import repair as repairing
from holon.admin.repair import Mended
from holon.cli import context, output
from holon.cli.options import Command
from holon.home.layout import tilde

MOST_FLAWS = 20  # shown for each file


@click.command(cls=Command)
@click.option("--dry-run", is_flag=True, help="Only say what is damaged, and what would be lost.")
def repair(dry_run: bool) -> None:
    """Mend a damaged journal, and say what was lost.

    It looks at the state of every agent, or of --agent. Every sound entry is kept, and the damaged bytes are moved to
    the agent's state/damaged/.
    """
    mended, failures = repairing.repair(context.the_actor(), context.the_agents(), dry_run=dry_run)
    for failure in failures:
        output.note(f"holon: {failure}")
    if mended or not failures or context.wants_json():
        lines = [line for one in mended for line in _account(one, dry_run)]
        output.show(mended, "\n".join(lines) or "Nothing is damaged.")
    sys.exit(1 if failures else 0)


def _account(mended: Mended, dry_run: bool) -> Iterator[str]:
    yield f"{tilde(mended.path)} {'would be' if dry_run else 'is'} mended."
    for flaw in mended.flaws[:MOST_FLAWS]:
        yield f"  Line {flaw.line}: {flaw.cause}." if flaw.line else f"  What was wrong: {flaw.cause}."
        if flaw.seems:
            yield f"    It reads: {flaw.seems}"
    if len(mended.flaws) > MOST_FLAWS:
        yield f"  --json lists {len(mended.flaws) - MOST_FLAWS} more."
    if mended.lost_entries:
        gaps = ", ".join(str(first) if first == last else f"{first} to {last}" for first, last in mended.lost_entries)
        yield f"  Lost entries, by number: {gaps}."
        yield "  If a message of yours was among them and has had no reply, send it again."
    if mended.set_aside:
        yield f"  The damaged bytes {'would go to' if dry_run else 'are in'} {tilde(mended.set_aside)}"
