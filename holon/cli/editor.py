"""`work-item edit` and `timer edit`."""

import os
import subprocess
import sys

import click

from holon.cli import output
from holon.core.errors import HolonError
from holon.home.documents import UnreadableError
from holon.home.shelves import D, Shelf
from holon.home.store import Store
from holon.ops.editing import Draft


def edit(store: Store, shelf: Shelf[D], name: str) -> None:
    draft = Draft(store, shelf, name)
    while True:
        _open_editor(draft)
        try:
            warnings = draft.problems()
            break
        except UnreadableError as error:
            output.note("\n".join(map(str, error.problems)))
            if not (sys.stdin.isatty() and click.confirm("Edit it again?", default=True, err=True)):
                raise HolonError(f"nothing was saved; your text is in {draft.path}") from None
    changed = draft.save()
    draft.discard()
    for warning in warnings:
        output.note(str(warning._replace(path=draft.original)))
    output.confirm({"id": draft.name, "changed": changed}, f"Saved {draft.name}." if changed else "No change.")


def _open_editor(draft: Draft) -> None:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    if status := subprocess.run(["sh", "-c", f'{editor} "$1"', "sh", draft.path]).returncode:
        raise HolonError(f"the editor ({editor}) exited with status {status}, so nothing was saved; see {draft.path}")
