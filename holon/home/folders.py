"""An agent's WorkItems and timers as they stand on disk."""

import shlex
import time
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Generic, NamedTuple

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
from holon.home.documents import Problem
from holon.home.layout import Agent
from holon.home.readings import D as D
from holon.home.readings import Readings
from holon.system.listings import Stamp, names_in, stamps_of, without_briefs

MANY = 50  # files to look at; fewer are not worth a cache, nor a glance


def directory_of(agent: Agent, kind: Kind) -> Path:
    return agent.work_items if kind == "work_item" else agent.timers


class Survey(NamedTuple, Generic[D]):
    """What a look at every file has found."""

    at: float  # by the monotonic clock
    records: dict[str, D]
    unreadable: dict[str, Problem]
    problems: list[Problem]


class Comparison(NamedTuple, Generic[D]):
    """The documents, beside what the journal has last seen of them."""

    records: dict[str, D]
    seen: dict[str, Values]
    unreadable: set[str]


class Folder(Generic[D]):
    """The documents of one kind.

    A refresh looks at every file, unless there are `MANY` and it did so within the last `patience` seconds. Then it
    only glances: at the folder itself, which shows a file that came, went or was replaced, and at the files in use.
    """

    def __init__(self, agent: Agent, kind: Kind, record_type: type[D]) -> None:
        self.agent = agent
        self.kind: Kind = kind
        self.record_type: type[D] = record_type
        self.directory = directory_of(agent, kind)
        self.patience = 0.0
        self.files: dict[str, str] = {}  # by id
        self.records: dict[str, D] = {}
        self.unreadable: dict[str, Problem] = {}
        self.problems: list[Problem] = []
        self.other_files: list[str] = []  # which are no documents
        self.agreed: Comparison[D] = Comparison({}, {}, set())  # the latest in which nothing had been edited
        self._listing: list[str] = []
        self._misnamed: dict[str, Problem] = {}
        self._readings: Readings[D] = Readings(self.directory, record_type, agent.cache / f"{kind}s.index")
        self._survey: Survey[D] | None = None
        self._has_few = False  # at the last look
        self._folders = [self.directory.name]
        self._folder_stamps: dict[str, Stamp] = {}
        self._written: set[str] = set()  # by this process, since the last refresh

    def refresh(self, thought_open: Collection[str] = (), in_use: Collection[str] = ()) -> None:
        """Those that are `thought_open` are read even if they have ended, since that may have been done by hand."""
        if not self._glance(in_use):
            self._look_at_all(thought_open)
        self._written.clear()

    def doubt(self) -> None:
        """Have the next refresh look at every file."""
        self._survey = None

    def note_writing(self, name: str) -> None:
        """This process has just written the document, or its brief, which explains the change in the folder."""
        if self._survey:
            self._written.add(name)
            self._folder_stamps = stamps_of(self._folders, self.agent.path)

    def keep_in_cache(self) -> None:
        self._readings.save(file for name, file in self.files.items() if name not in self._misnamed)

    def _look_at_all(self, thought_open: Collection[str]) -> None:
        may_glance_next = bool(self.patience) and not self._has_few
        self._survey = None
        self._folder_stamps = stamps_of(self._folders, self.agent.path) if may_glance_next else {}
        self._index()
        names = self._to_look_at()
        self._has_few = len(names) < MANY
        if not self._has_few:
            self._readings.load()
        self._take_in(names)
        self.fetch(thought_open)
        self.fetch(other for record in self.records.values() for other in self._needed_by(record))
        if may_glance_next and not self._has_few:
            self._survey = Survey(time.monotonic(), dict(self.records), dict(self.unreadable), list(self.problems))

    def _to_look_at(self) -> Collection[str]:
        return self.files

    def _take_in(self, names: Collection[str]) -> None:
        self.fetch(names)

    def _needed_by(self, record: D) -> Collection[str]:
        return ()

    def _glance(self, in_use: Collection[str]) -> bool:
        """False unless all is as the survey found it, but for sound documents that this process has changed."""
        survey = self._survey
        if not survey or time.monotonic() > survey.at + self.patience:
            return False
        if stamps_of(self._folders, self.agent.path) != self._folder_stamps:
            return False
        for name in {*self._written, *in_use}:
            if (old := survey.records.get(name)) is None:
                return False
            try:
                new, problems = self._read(name)
            except FileNotFoundError:
                return False
            if new is None or problems != [one for one in survey.problems if one.path.name == self.files[name]]:
                return False
            if new != old and (name not in self._written or set(self._needed_by(new)) - set(self._needed_by(old))):
                return False
            survey.records[name] = new
        self.records, self.unreadable = dict(survey.records), dict(survey.unreadable)
        self.problems = list(survey.problems)
        return True

    def fetch(self, names: Iterable[str]) -> None:
        """Bring these into `records`, or into `unreadable`."""
        for name in sorted(set(names).difference(self.records, self.unreadable)):
            if name in self.files:
                try:
                    record, problems = self._read(name)
                except FileNotFoundError:
                    continue
                self.problems += problems
                if record is None:
                    self.unreadable[name] = problems[0]
                else:
                    self.records[name] = record

    def fetch_all(self) -> None:
        self.fetch(self.files)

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
            self._listing = listing
            self.files, self.other_files, self._misnamed = {}, [], {}
            for file in listing:
                name, dot, suffix = file.rpartition(".")
                if dot + suffix.lower() in documents.SUFFIXES:
                    self._enter(name, file)
                else:
                    self.other_files.append(file)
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
        _, record, problems = self._readings.of(self.files[name])
        return record, problems


class TimerFolder(Folder[Timer]):
    """`records` holds a finished timer only if it was asked for by name, since there may be thousands."""

    def __init__(self, agent: Agent) -> None:
        super().__init__(agent, "timer", Timer)

    def _take_in(self, names: Collection[str]) -> None:
        ended = self._readings.ended
        stamps = stamps_of(self.files.values(), self.directory) if ended else {}  # a person may set one going again
        self.fetch(name for name, file in self.files.items() if file not in ended or ended[file] != stamps.get(file))
        self.records = {name: timer for name, timer in self.records.items() if timer.is_open}


class ItemFolder(Folder[WorkItem]):
    """An item that has a brief is finished whatever its file says, so a stale buffer or a stash repeats no work.

    Finished items pile up for ever, so `records` holds one only if it is depended on, or was asked for by name.
    """

    def __init__(self, agent: Agent) -> None:
        super().__init__(agent, "work_item", WorkItem)
        self._briefs: list[str] = []
        self._briefed: set[str] = set()
        self._unbriefed: list[str] = []
        self._unbriefed_among: list[str] = []  # the listing from which those were picked
        self._folders.append(agent.briefs.name)

    def note_writing(self, name: str) -> None:
        super().note_writing(name)
        self._briefed.add(f"{name}.md")  # it may have one now

    def _to_look_at(self) -> Collection[str]:
        briefs = names_in(str(self.agent.briefs))
        if self._listing is not self._unbriefed_among or (briefs is not self._briefs and briefs != self._briefs):
            self._briefs, self._briefed, self._unbriefed_among = briefs, set(briefs), self._listing
            self._unbriefed = [file.rpartition(".")[0] for file in without_briefs(self._listing, briefs)]
        return self._unbriefed

    def _needed_by(self, record: WorkItem) -> Collection[str]:
        return record.depends_on if record.depends_on and record.is_open else ()

    def _read(self, name: str) -> tuple[WorkItem | None, list[Problem]]:
        item, problems = super()._read(name)
        if item and item.is_open and f"{name}.md" in self._briefed and (brief := self.brief(name)) is not None:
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
