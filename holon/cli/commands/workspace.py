import os
import sys

import click

from holon.actions import workspace
from holon.cli import context, options, output
from holon.cli.options import Command
from holon.core.notices import command
from holon.core.text import storable, verbatim
from holon.home.store import Store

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
    store = _store_for(name)
    found = workspace.diff(store, name, only_sizes=stat)
    if context.wants_json():
        found.text = storable(found.text)
        output.out_json(found)
        return
    if found.files and not name:
        output.note(f"By {store.agent.name}, in {found.about}:")
    if sys.stdout.isatty():
        for line in storable(found.text).split("\n")[:-1]:
            click.echo(output.paint(verbatim(line), _LINE_MEANINGS.get(line[:1], "")))
    else:
        sys.stdout.buffer.write(os.fsencode(found.text))
    for path in found.not_shown:
        output.note(f"Not shown, since a checkpoint lacks its content: {verbatim(path)}")
    if found.incomplete:
        output.note(f"holon: there may be more, as {found.incomplete}")
    if not found.files:
        nothing = f"{store.agent.name} has changed no file that is on record; --agent chooses another."
        output.note(f"{found.id} changed no file." if found.id else nothing)


@click.command(cls=Command)
@item_argument
@click.option("--dry-run", is_flag=True, help="Only say what would happen to each file.")
def undo(name: str | None, dry_run: bool) -> None:
    """Take back what a WorkItem changed in its workspace.

    Without ITEM, take back the last turn or undo that changed a file. Later changes are kept; where they are in the
    way, the file is left as it is and named, and the exit status is 1. Commits and pushes are not taken back.
    """
    store = _store_for(name)
    undone = workspace.undo(context.the_actor(), store, name, dry_run=dry_run)
    if context.wants_json():
        output.out_json(undone)
    else:
        _show(undone, store.agent.name)
    if kept := undone.kept:
        names = verbatim(", ".join(kept[:5])) + (" and more" if kept[5:] else "")
        by_hand = command("diff", store.agent.name, undone.undoes)
        output.note(
            f"holon: {'it would leave' if dry_run else 'it has left'} {names} to you; `{by_hand}` shows the changes"
        )
    if undone.incomplete:
        output.note(f"holon: {undone.incomplete}")
    sys.exit(0 if undone.is_whole else 1)


def _show(undone: workspace.Undone, agent: str) -> None:
    if not undone.files:
        output.note(f"Nothing that {undone.undoes} changed is left to take back.")
        return
    output.note(f"{'This would take' if undone.dry_run else 'Taking'} back {undone.about}, of agent {agent}:")
    for file in undone.files:
        action = _IF_DRY_RUN[file.action] if undone.dry_run else file.action
        output.out(f"{action}\t{verbatim(file.path)}" + (f"\t({file.reason})" if file.reason else ""))
    if undone.commits:
        output.note(f"Its commits stay: {', '.join(commit.split()[0] for commit in undone.commits)}.")
    if undone.id:
        output.note(f"`{command('undo', agent, undone.id)}` undoes this.")


def _store_for(name: str | None) -> Store:
    store = context.the_store()
    return workspace.owner_of(store, name) if name and not context.named_agent() else store
