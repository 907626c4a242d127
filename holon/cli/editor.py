"""`work-item edit` and `timer edit`."""

import sys

import click

from holon.actions.drafts import Draft, editor
from holon.cli import context, output
from holon.core.errors import HolonError
from holon.home.documents import UnreadableError
from holon.home.folders import D, Folder
from holon.home.store import Store


def edit(store: Store, folder: Folder[D], name: str) -> None:
    draft = Draft(context.the_actor(), store, folder, name)
    while True:
        if status := draft.run_editor():
            cause = f"the editor ({editor()}) exited with status {status}"
            raise HolonError(f"{cause}, so nothing was saved; see {draft.path}")
        try:
            warnings = draft.warnings()
            break
        except UnreadableError as error:
            output.note("\n".join(map(str, error.problems)))
            if not (sys.stdin.isatty() and click.confirm("Edit it again?", default=True, err=True)):
                raise HolonError(f"nothing was saved; your text is in {draft.path}") from None
    changed = draft.save()
    for warning in warnings:
        output.note(warning)
    output.confirm({"id": draft.name, "changed": changed}, f"Saved {draft.name}." if changed else "No change.")
