"""An agent's WorkItems and timers as they stand on disk."""

import os
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import Generic, TypeVar

from msgspec.structs import replace

from holon.core.briefs import outcome_of, title_of
from holon.core.entries import Kind
from holon.core.errors import HolonError
from holon.core.items import WorkItem
from holon.core.names import resolve_id
from holon.core.records import Values
from holon.core.text import decode, one_line, storable
from holon.core.timers import Timer
from holon.home import documents
from holon.home.documents import Problem, UnreadableError
from holon.home.layout import Agent
from holon.system.listings import Stamp, names_in, stamp, without_briefs

D = TypeVar("D", WorkItem, Timer)


def directory_of(agent: Agent, kind: Kind) -> Path:
    return agent.work_items if kind == "work_item" else agent.timers


class Folder(Generic[D]):
    """The documents of one kind. A file is parsed again only when its stamp has changed."""

    def __init__(self, agent: Agent, kind: Kind, record_type: type[D]) -> None:
        self.agent = agent
        self.kind: Kind = kind
        self.record_type: type[D] = record_type
        self.directory = directory_of(agent, kind)
        self.files: dict[str, str] = {}  # by id
        self.records: dict[str, D] = {}
        self.unreadable: dict[str, Problem] = {}
        self.problems: list[Problem] = []
        self.unedited: dict[str, tuple[D, Values]] = {}  # what was last found to agree with the journal
        self._listing: list[str] = []
        self._misnamed: dict[str, Problem] = {}
        self._parsed: dict[str, tuple[Stamp, D | None, list[Problem]]] = {}

    def refresh(self) -> None:
        self._index()
        self.fetch(sorted(self.files))

    def fetch(self, names: Iterable[str]) -> None:
        """Bring these into `records`, or into `unreadable`."""
        for name in names:
            if name in self.files and name not in self.records and name not in self.unreadable:
                try:
                    record, problems = self._read(name)
                except FileNotFoundError:
                    continue
                self.problems += problems
                if record is None:
                    self.unreadable[name] = problems[0]
                else:
                    self.records[name] = record

    def get(self, name: str) -> D | None:
        self.fetch([name])
        return self.records.get(name)

    def path(self, name: str) -> Path:
        return self.directory / self.files.get(name, f"{name}.toml")

    def find(self, wanted: str, *, even_unreadable: bool = False) -> str:
        """The id of a readable document, from the id or its beginning."""
        noun, command = ("timer", "timer") if self.kind == "timer" else ("WorkItem", "work-item")
        remedy = f"`holon {command} list --agent {self.agent.name}` shows this agent's"
        name = resolve_id(noun, wanted, self.files.keys() | self.records.keys(), remedy)
        self.fetch([name])
        if name in self.unreadable and not even_unreadable:
            raise HolonError(str(self.unreadable[name]))
        return name

    def _index(self) -> None:
        listing = names_in(str(self.directory))
        if listing is not self._listing and listing != self._listing:
            self._listing, self.files, self._misnamed = listing, {}, {}
            for file in listing:
                name, dot, suffix = file.rpartition(".")
                if dot + suffix.lower() in documents.SUFFIXES:
                    self._enter(name, file)
        self.records, self.unreadable, self.problems = {}, dict(self._misnamed), list(self._misnamed.values())

    def _enter(self, name: str, file: str) -> None:
        if not name.isprintable():
            name = one_line(storable(name))
            self._misnamed[name] = Problem(
                self.directory / name, 1, "the file's name is not plain UTF-8 text; rename it"
            )
        elif name in self.files:
            other, file = sorted([self.files[name], file])
            clash = f"{other} has the same id; rename or delete one of the two"
            self._misnamed[name] = Problem(self.directory / file, 1, clash)
        self.files[name] = file

    def _read(self, name: str) -> tuple[D | None, list[Problem]]:
        path = f"{self.directory}/{(file := self.files[name])}"
        try:
            current = stamp(os.stat(path))
        except OSError:  # a link that leads nowhere is a problem to report
            current = stamp(os.lstat(path))
        if file not in self._parsed or self._parsed[file][0] != current:
            try:
                record: D
                record, warnings = documents.read(Path(path), self.record_type, strict=False)
                self._parsed[file] = (current, record, warnings if record.is_open else [])
            except UnreadableError as error:
                self._parsed[file] = (current, None, error.problems)
        return self._parsed[file][1:]


class ItemFolder(Folder[WorkItem]):
    """An item that has a brief is finished whatever its file says, so a stale buffer or a stash repeats no work.

    Finished items pile up for ever, so `records` holds one only if it is depended on, or was asked for by name.
    """

    def __init__(self, agent: Agent) -> None:
        super().__init__(agent, "work_item", WorkItem)
        self._briefs: list[str] = []
        self._unbriefed: list[str] = []

    def refresh(self) -> None:
        files, briefs = self._listing, names_in(str(self.agent.briefs))
        self._index()
        if files is not self._listing or (briefs is not self._briefs and briefs != self._briefs):
            self._briefs = briefs
            self._unbriefed = sorted(file.rpartition(".")[0] for file in without_briefs(self._listing, briefs))
        self.fetch(self._unbriefed)
        self.fetch([other for item in self.records.values() if item.is_open for other in item.depends_on])

    def fetch_all(self) -> None:
        self.fetch(sorted(self.files))

    def _read(self, name: str) -> tuple[WorkItem | None, list[Problem]]:
        item, problems = super()._read(name)
        if item and item.is_open and self._briefs and (brief := self.brief(name)) is not None:
            item, problems = replace(item, state=outcome_of(brief)), []
            if not brief.startswith(title_of(item)):
                message = f"{name} has another objective's brief, so it will not run; rename the file, or type"
                problems = [Problem(self.path(name), 1, f"{message} `{self._reopening(name)}`")]
        return item, problems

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
