"""Editing a copy of a WorkItem or a timer, and saving it back beside whatever the agent has done meanwhile."""

from pathlib import Path
from tempfile import mkdtemp

from holon.core.errors import HolonError
from holon.core.records import Record, to_values
from holon.home import documents, durable
from holon.home.documents import UnreadableError
from holon.home.shelves import D, Shelf
from holon.home.store import Store
from holon.ops import authority
from holon.ops.changes import changing


class Draft:
    def __init__(self, store: Store, shelf: Shelf[D], wanted: str) -> None:
        authority.require_operator("edit by hand")
        store.view()
        self.store = store
        self.record_type: type[Record] = shelf.record_type
        self.name = shelf.find(wanted, even_unreadable=True)
        self.original = shelf.path(self.name)
        self.text_before = durable.read_regular(self.original, documents.LARGEST)
        self.path = Path(mkdtemp(prefix="holon-"), self.original.name)
        self.path.write_bytes(self.text_before)
        self.values_before = self._values_in(self.path)

    def problems(self) -> list[documents.Problem]:
        """Warnings; what makes the copy unreadable is raised."""
        return documents.read(self.path, self.record_type, strict=False)[1]

    def save(self) -> bool:
        """Whether there was a change."""
        if self.path.read_bytes() == self.text_before:
            return False
        with changing(self.store):
            if not self.original.exists():
                raise HolonError(f"{self.original} has been deleted meanwhile; your text is in {self.path}")
            durable.revise(self.original, self._merged, documents.LARGEST)
        self.store.agent.ring()
        return True

    def discard(self) -> None:
        from shutil import rmtree

        rmtree(self.path.parent)

    def _merged(self, present: bytes) -> bytes:
        """The person's text, with the keys that only someone else has changed."""
        before, now = self.values_before, self._values_in(self.original)
        if before and now and present != self.text_before:
            documents.change(
                self.path, self.record_type, {key: now[key] for key in now if now[key] != before[key]}, before
            )
        return self.path.read_bytes()

    def _values_in(self, path: Path) -> dict[str, object]:
        try:
            return to_values(documents.read(path, self.record_type, strict=False)[0], everything=True)
        except UnreadableError:
            return {}
