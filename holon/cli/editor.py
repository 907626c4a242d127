"""`work-item edit` and `timer edit`."""

import sys

import click

from holon.actions.drafts import Draft
from holon.cli import context, output
from holon.home.folders import D, Folder
from holon.home.store import Store


def edit(store: Store, folder: Folder[D], name: str) -> None:
    draft = Draft(context.the_actor(), store, folder, name)
    while problems := draft.problems_after(draft.run_editor()):
        output.note(problems)
        if not (sys.stdin.isatty() and click.confirm("Edit it again?", default=True, err=True)):
            raise draft.given_up()
    warnings = draft.warnings()
    changed = draft.save()
    for warning in warnings:
        output.note(warning)
    output.confirm({"id": draft.name, "changed": changed}, f"Saved {draft.name}." if changed else "No change.")
