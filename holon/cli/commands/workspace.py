import os
import shlex
import sys

import click

from holon.actions import workspace
from holon.cli import context, options, output
from holon.cli.options import Command
from holon.core.text import storable, verbatim

item_argument = click.argument("name", metavar="[ITEM]", required=False, shell_complete=options.completes("work_item"))

_LINE_MEANINGS = {"+": "added", "-": "removed", "@": "position", "d": "heading"}
_IF_DRY_RUN = {"restored": "would restore", "merged": "would merge", "deleted": "would delete", "kept": "would keep"}


@click.command(cls=Command)
@item_argument
@click.option("--stat", is_flag=True, help="Only how much changed in each file.")
def diff(name: str | None, stat: bool) -> None:
    """Show what a WorkItem changed in its workspace.

    Without ITEM, show the last turn or undo that changed a file. In a pipe it is a patch for `git apply`.
    """
    found = workspace.diff(context.the_store(), name, only_sizes=stat)
    if context.wants_json():
        found.text = storable(found.text)
        output.out_json(found)
        return
    if sys.stdout.isatty():
        for line in storable(found.text).split("\n")[:-1]:
            click.echo(output.paint(verbatim(line), _LINE_MEANINGS.get(line[:1], "")))
    else:
        sys.stdout.buffer.write(os.fsencode(found.text))
    for path in found.not_shown:
        output.note(f"Changed, but too large to show: {verbatim(path)}")
    if found.incomplete:
        output.note(f"holon: there may be more, as {found.incomplete}")
    if not found.files:
        output.note(f"{found.id} changed no file." if found.id else "No change to a file is on record.")


@click.command(cls=Command)
@item_argument
@click.option("--dry-run", is_flag=True, help="Only say what would happen to each file.")
def undo(name: str | None, dry_run: bool) -> None:
    """Take back what a WorkItem changed in its workspace.

    Without ITEM, take back the last turn or undo that changed a file. Later changes are kept; where they are in the
    way, the file is left as it is and named, and the exit status is 1. Commits and pushes are not taken back.
    """
    store = context.the_store()
    undone = workspace.undo(context.the_actor(), store, name, dry_run=dry_run)
    kept = [file for file in undone.files if file.action == "kept"]
    if context.wants_json():
        output.out_json(undone)
    else:
        for file in undone.files:
            action = _IF_DRY_RUN[file.action] if dry_run else file.action
            output.out(f"{action}\t{verbatim(file.path)}" + (f"\t{file.reason}" if file.reason else ""))
        if not undone.files:
            output.note(f"Nothing that {undone.undoes} changed is left to take back.")
        if undone.id:
            command = shlex.join(["holon", "undo", "--agent", store.agent.name, undone.id])
            output.note(f"Took back {'part of ' if kept else ''}{undone.undoes}. `{command}` undoes this.")
    if kept:
        output.note(
            f"holon: cannot take back {verbatim(', '.join(file.path for file in kept[:5]))}"
            + (" and more" if kept[5:] else "")
        )
    if undone.incomplete:
        output.note(f"holon: it may have changed more, as {undone.incomplete}")
    sys.exit(1 if kept or undone.incomplete else 0)
