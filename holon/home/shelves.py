"""An agent's WorkItems and timers as they stand on disk."""

import os
import shlex
from pathlib import Path
from typing import Generic, TypeVar

from msgspec.structs import replace

from holon.core.briefs import outcome_of, title_of
from holon.core.entries import Kind
from holon.core.errors import HolonError
from holon.core.items import WorkItem
from holon.core.names import resolve_id
from holon.core.text import decode, one_line, storable
from holon.core.timers import Timer
from holon.home import documents
from holon.home.documents import Problem, UnreadableError
from holon.home.layout import Agent, scan

D = TypeVar("D", WorkItem, Timer)
Stamp = tuple[int, int, int, int]


def stamp(status: os.stat_result) -> Stamp:
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


class Shelf(Generic[D]):
    """The documents of one kind. A file is parsed again only when its stamp has changed."""

    def __init__(self, agent: Agent, kind: Kind, record_type: type[D]) -> None:
        self.agent = agent
        self.kind: Kind = kind
        self.record_type: type[D] = record_type
        self.folder = agent.folder_of(kind)
        self.records: dict[str, D] = {}
        self.files: dict[str, str] = {}
        self.unreadable: dict[str, Problem] = {}
        self.problems: list[Problem] = []
        self._parsed: dict[str, tuple[Stamp, D | None, list[Problem]]] = {}

    def refresh(self) -> None:
        self.records, self.files, self.unreadable, self.problems = {}, {}, {}, []
        for entry in sorted(scan(self.folder), key=lambda entry: entry.name):
            name, suffix = os.path.splitext(entry.name)
            if suffix.lower() in documents.SUFFIXES:
                try:
                    self._shelve(name, entry)
                except FileNotFoundError:
                    continue

    def path(self, name: str) -> Path:
        return self.folder / self.files.get(name, f"{name}.toml")

    def find(self, wanted: str, *, even_unreadable: bool = False) -> str:
        """The id of a readable document, from the id or its beginning."""
        noun, command = ("timer", "timer") if self.kind == "timer" else ("WorkItem", "work-item")
        remedy = f"`holon {command} list --agent {self.agent.name}` shows this agent's"
        name = resolve_id(noun, wanted, self.files.keys() | self.records.keys(), remedy)
        if name in self.unreadable and not even_unreadable:
            raise HolonError(str(self.unreadable[name]))
        return name

    def _shelve(self, name: str, entry: os.DirEntry[str]) -> None:
        record, problems = self._parse(entry)
        if not name.isprintable():
            name = one_line(storable(name))
            record, problems = (
                None,
                [Problem(self.folder / name, 1, "the file's name is not plain UTF-8 text; rename it")],
            )
        if name in self.files:
            clash = f"{self.files[name]} has the same id; rename or delete one of the two"
            record, problems = None, [Problem(Path(entry.path), 1, clash)]
        self.files[name] = entry.name
        self.problems += problems
        if record is None:
            self.records.pop(name, None)
            self.unreadable[name] = problems[0]
        else:
            self.records[name] = record

    def _parse(self, entry: os.DirEntry[str]) -> tuple[D | None, list[Problem]]:
        current = stamp(entry.stat(follow_symlinks=os.path.exists(entry)) if entry.is_symlink() else entry.stat())
        if entry.name not in self._parsed or self._parsed[entry.name][0] != current:
            try:
                record: D
                record, warnings = documents.read(Path(entry.path), self.record_type, strict=False)
                self._parsed[entry.name] = (current, record, warnings)
            except UnreadableError as error:
                self._parsed[entry.name] = (current, None, error.problems)
        return self._parsed[entry.name][1:]


class ItemShelf(Shelf[WorkItem]):
    def __init__(self, agent: Agent) -> None:
        super().__init__(agent, "work_item", WorkItem)

    def refresh(self) -> None:
        """An item that has a brief is finished whatever its file says, so a stale buffer or a stash repeats no work."""
        super().refresh()
        for name, item in self.records.items():
            if item.is_open and (brief := self.brief(name)) is not None:
                self.records[name] = replace(item, state=outcome_of(brief))
                if not brief.startswith(title_of(item)):
                    message = f"{name} has another objective's brief, so it will not run; rename the file, or type"
                    self.problems.append(Problem(self.path(name), 1, f"{message} `{self._reopening(name)}`"))

    def find_open(self, wanted: str) -> str:
        name = self.find(wanted)
        if not (item := self.records[name]).is_open:
            raise HolonError(f"{name} is already {item.state}; `{self._reopening(name)}` opens it again")
        return name

    def _reopening(self, name: str) -> str:
        return shlex.join(["holon", "work-item", "reopen", "--agent", self.agent.name, name])

    def brief(self, name: str) -> str | None:
        try:
            return decode(self.agent.brief(name).read_bytes())
        except FileNotFoundError:
            return None
