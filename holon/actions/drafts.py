"""Editing a copy of a WorkItem or a timer, and saving it back beside whatever the agent has done meanwhile."""

import os
import subprocess
from pathlib import Path
from shutil import rmtree
from tempfile import mkdtemp

from holon.core.actors import Actor
from holon.core.errors import HolonError
from holon.core.records import Record, to_values
from holon.home import documents
from holon.home.documents import UnreadableError
from holon.home.folders import D, Folder
from holon.home.store import Store
from holon.system import durable
from holon.work.changes import changing


def _editor() -> str:
    return os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"


class Draft:
    def __init__(self, actor: Actor, store: Store, folder: Folder[D], wanted: str) -> None:
        actor.require_operator("edit by hand")
        store.view()
        self.actor = actor
        self.store = store
        self.record_type: type[Record] = folder.record_type
        self.name = folder.find(wanted, even_unreadable=True)
        self.original = folder.path(self.name)
        self.text_before = durable.read_regular(self.original, documents.LARGEST)
        self.path = Path(mkdtemp(prefix="holon-"), self.original.name)
        self.path.write_bytes(self.text_before)
        self.values_before = self._values_in(self.path)

    def run_editor(self) -> int:
        return subprocess.run(["sh", "-c", f'{_editor()} "$1"', "sh", self.path]).returncode

    def problems_after(self, status: int) -> str:
        """What keeps the copy from being saved, now that the editor has exited with `status`; "" if nothing does."""
        if status:
            cause = f"the editor ({_editor()}) exited with status {status}"
            raise HolonError(f"{cause}, so nothing was saved; see {self.path}")
        try:
            self.warnings()
        except UnreadableError as error:
            return "\n".join(map(str, error.problems))
        return ""

    def given_up(self) -> HolonError:
        """For when the person will not mend those problems. The copy stays."""
        return HolonError(f"nothing was saved; your text is in {self.path}")

    def warnings(self) -> list[str]:
        """As they will read once the copy is saved. What makes it unreadable is raised."""
        _, problems = documents.read(self.path, self.record_type, strict=False)
        return [str(problem._replace(path=self.original)) for problem in problems]

    def save(self) -> bool:
        """Whether there was a change. The copy is kept only if this fails."""
        if is_changed := self.path.read_bytes() != self.text_before:
            with changing(self.store, self.actor):
                if not self.original.exists():
                    raise HolonError(f"{self.original} has been deleted meanwhile; your text is in {self.path}")
                durable.revise(self.original, self._merged, documents.LARGEST)
            self.store.agent.ring()
        self.discard()
        return is_changed

    def discard(self) -> None:
        rmtree(self.path.parent)

    def _merged(self, present: bytes) -> bytes:
        """The person's text, with the keys that only someone else has changed."""
        before, now = self.values_before, self._values_in(self.original)
        if before and now and present != self.text_before:
            theirs = {key: now[key] for key in now if now[key] != before[key]}
            documents.change(self.path, self.record_type, theirs, before)
        return self.path.read_bytes()

    def _values_in(self, path: Path) -> dict[str, object]:
        try:
            return to_values(documents.read(path, self.record_type, strict=False)[0], everything=True)
        except UnreadableError:
            return {}
