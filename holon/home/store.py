"""Reading an agent consistently, and changing it atomically.

A change is a group of journal entries. They are appended and synced together, and only then carried out on the
tracked files. Whoever takes the write lock next first finishes what a crash left undone.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import cached_property
from typing import Any

import msgspec
from msgspec.structs import replace

from holon.core import entries as e
from holon.core.actors import RUNTIME, Actor
from holon.core.callback_tokens import hidden
from holon.core.errors import HolonError, InvalidError, StorageError
from holon.core.items import WorkItem
from holon.core.ledger import Ledger
from holon.core.names import new_id
from holon.core.records import Values, build, plain, to_values
from holon.core.settings import Settings
from holon.home import config, documents, effects, formats, identity, segments, snapshot
from holon.home.folders import D, Folder, ItemFolder, TimerFolder, directory_of
from holon.home.journal import Journal
from holon.home.layout import Agent, Home, tilde
from holon.system import clock, durable, locks

SNAPSHOT_EVERY = 50  # entries


def make_state_folder(agent: Agent) -> None:
    """It ignores itself, whatever repository the agent comes to be in."""
    if not os.path.exists(f"{agent.state}/.gitignore"):
        durable.make_folder(agent.state, 0o700)
        keep_private(agent.home)
        with locks.short_lock(agent.write_lock):  # the first wake and the first command may both be here
            durable.write(agent.state / ".gitignore", b"*\n")


def keep_private(home: Home) -> None:
    """A home that was made by hand or by `git clone` is open to other users. It may be a shared folder itself."""
    for path in (home.agents, home.secrets):
        with suppress(OSError):
            if (mode := path.stat().st_mode) & 0o077:
                path.chmod(mode & 0o700)


@contextmanager
def storing() -> Iterator[None]:
    """Marks an OSError as a failure to keep Holon's own records, so that it is not taken for a tool's."""
    try:
        yield
    except OSError as error:
        raise StorageError(error.errno, error.strerror, error.filename) from None


class Store:
    """One process's knowledge of one agent. It is not to be shared between threads."""

    def __init__(self, agent: Agent, *, rings: bool = True) -> None:
        self.agent = agent
        self.rings = rings  # whether a change tells the drivers that there is news
        self.items = ItemFolder(agent)
        self.timers = TimerFolder(agent)
        self.journal = Journal(agent.journal)
        self.ledger = Ledger()
        self.on_commit: Callable[[e.Entry], None] = lambda entry: None
        self.on_read: Callable[[e.Entry], None] | None = None  # is given each entry once the ledger has it
        self._snapshot_seq = 0
        self._forgotten_seq = 0  # how far it had read when it last had to start again
        self._is_ahead = False  # of the journal, by a relocation that no change has recorded yet
        self._directory = 0  # its inode, since another agent may be renamed to this one's name

    def view(self) -> "View":
        """The agent as it stands. This writes nothing."""
        with locks.short_lock(self.agent.write_lock, shared=True) if self.agent.write_lock.exists() else nullcontext():
            self._catch_up()
            if relocated := identity.unrecorded_relocation(self.agent, self.ledger):
                relocated.seq, relocated.at, self._is_ahead = self.ledger.seq, clock.now(), True
                self.ledger.add(relocated)
            return View(self)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Finish what a crash left undone, and let nobody else change the agent until the block ends."""
        with ExitStack() as lock:
            self._require_directory()
            with storing():
                make_state_folder(self.agent)
                lock.enter_context(locks.short_lock(self.agent.write_lock))
                self._require_directory()  # it may have gone while we waited
                self._recover()
            yield

    def rehearsal(self) -> "Change":
        """A change that is never committed. The store is of no further use."""
        self.view()
        return Change(self, RUNTIME)

    @contextmanager
    def change(self, actor: Actor) -> Iterator["Change"]:
        """Commit what the block records, or nothing if it raises."""
        with self.held():
            change = Change(self, actor)
            try:
                yield change
                with storing():
                    self._commit(change.entries)
            except BaseException:
                if change.entries:  # the ledger has run ahead of the journal
                    self._forget()
                    self._catch_up()
                raise
            # The change is committed, and must not be reported as failed. The next one tries the rest again.
            with suppress(OSError):
                self._apply(is_acknowledged=any(map(_is_acknowledged, change.entries)))
                self._save_snapshot()
        for entry in change.entries:
            self.on_commit(entry)
        if not self.ledger.effects.unapplied:
            for action in change.afterwards:
                with suppress(OSError):
                    action()

    def _require_directory(self) -> None:
        if not self.agent.path.is_dir():
            raise HolonError(f"agent {self.agent.name!r} has been deleted or renamed")

    def _recover(self) -> None:
        self._catch_up()
        if relocated := identity.unrecorded_relocation(self.agent, self.ledger):
            change, self._is_ahead = Change(self, RUNTIME), True
            change.record(relocated)
            news = f"Agent {relocated}. Your directory is {self.agent.path}."
            change.record(e.Message(id=f"m-{os.urandom(6).hex()}", origin="runtime", text=news, quiet=True))
            self._commit(change.entries)
            self._is_ahead = False
        if self.ledger.effects.unapplied:
            self.journal.sync()
            self.items.refresh()
            self.timers.refresh()
            self._apply()
        self._start_segment_if_due()

    def _start_segment_if_due(self) -> None:
        if self.journal.is_segment_full:
            formats.migrate(self.agent.home)
            self.journal.start_segment()
        start = self.journal.position
        if start.seq and not start.offset and not segments.opening_of(self.agent.journal, start.segment).exists():
            with suppress(OSError):  # without it a reader begins a segment earlier, and a full disk can be cleared
                snapshot.save_opening(self.agent, start, self.ledger)

    def _commit(self, entries: list[e.Entry]) -> None:
        if not entries:
            self.journal.sync()  # "done already" is an acknowledgement too
            return
        formats.migrate(self.agent.home)
        if not (self.agent.name_file.exists() or isinstance(entries[0], e.Relocated)):
            identity.record_name(self.agent)
        if self.rings:  # first, so that no crash leaves news unannounced; whoever it wakes waits for our lock
            self.agent.ring()
        self.journal.append(entries)

    def _save_snapshot(self) -> None:
        if self.ledger.seq - self._snapshot_seq >= SNAPSHOT_EVERY:
            self._snapshot_seq = self.ledger.seq
            self.journal.sync()  # it must not know more than the journal, after a loss of power
            snapshot.save(self.agent, self.journal.position, self.ledger)

    def _apply(self, *, is_acknowledged: bool = False) -> None:
        """A line follows each acknowledged change too, so that damage to its end cannot pass for a torn write."""
        if not (self.ledger.effects.unapplied or is_acknowledged):
            return
        for effect in self.ledger.effects.unapplied:
            effects.carry_out(effect, self.agent, self.items, self.timers)
        applied = e.Applied(seq=self.ledger.seq + 1, at=clock.now())
        self.journal.append([applied], sync=False)  # if it is lost, the effects are merely redone
        self.ledger.add(applied)

    def _catch_up(self) -> None:
        with suppress(FileNotFoundError):
            directory = os.stat(self.agent.text_path(Agent.path)).st_ino
            if self._is_ahead or self._directory not in (0, directory):
                self._forget()
            self._is_ahead, self._directory = False, directory
        if self.journal.is_at_the_end():
            return
        if not (self.journal.position.segment and self.journal.is_intact()):
            self._start_from_a_copy()
        for entry in self.journal.read():
            self.ledger.add(entry)
            if self.on_read:
                self.on_read(entry)

    def _start_from_a_copy(self) -> None:
        """From the latest snapshot or opening that matches the journal. With `on_read`, it must skip no entry."""
        self._forget()
        saved = None if self.on_read else snapshot.load(self.agent)
        if saved is None or not (journal := Journal(self.agent.journal, saved.position)).is_intact():
            saved = snapshot.latest_opening(self.agent, self._forgotten_seq if self.on_read else None)
            journal = Journal(self.agent.journal, saved.position)
        self.ledger, self.journal, self._snapshot_seq = saved.ledger, journal, saved.ledger.seq

    def _forget(self) -> None:
        self._forgotten_seq = self.journal.position.seq or self._forgotten_seq
        self.ledger, self.journal, self._snapshot_seq = Ledger(), Journal(self.agent.journal), 0


def _is_acknowledged(entry: e.Entry) -> bool:
    return isinstance(entry, e.CallbackReceived) or (isinstance(entry, e.Message) and entry.is_from_outside)


class View:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.agent = store.agent
        self.ledger = store.ledger
        self.items = store.items
        self.timers = store.timers
        self.refresh()

    def refresh(self) -> None:
        self.items.refresh(self.ledger.open_items, in_use=[self.ledger.current] if self.ledger.current else [])
        self.timers.refresh(self.ledger.files.seen["timer"])
        self.now = clock.now()
        self.matches: dict[str, dict[str, os.stat_result] | None] = {}  # of timers' patterns, each searched only once

    @cached_property
    def settings(self) -> Settings:
        """The settings, or the defaults while they cannot be read: only a turn needs them to be right."""
        try:
            return config.read_settings(self.agent)
        except HolonError:
            return Settings()

    @cached_property
    def provider_keys(self) -> list[str]:
        return config.provider_keys(self.agent.home, self.settings.agent)


class Change(View):
    """Each entry shows in the ledger and among the documents as soon as it is recorded."""

    def __init__(self, store: Store, actor: Actor) -> None:
        super().__init__(store)
        self.actor = actor
        self.entries: list[e.Entry] = []
        self.afterwards: list[Callable[[], object]] = []  # run after the lock is released; a wake makes up for a loss

    def record(self, entry: e.Entry) -> None:
        if isinstance(entry, e.Created | e.Changed | e.Briefed):  # an effect that fails would block all later ones
            folder = self.agent.briefs if isinstance(entry, e.Briefed) else directory_of(self.agent, entry.kind)
            if folder.exists() and not (folder.is_dir() and os.access(folder, os.W_OK | os.X_OK)):
                raise HolonError(f"{tilde(folder)} is not a folder that you can write to; mend that")
        entry.seq, entry.at = self.ledger.seq + 1, self.now
        self.entries.append(entry)
        self.ledger.add(entry)

    def create(self, folder: Folder[D], about: str, record: D, *, spell_out: tuple[str, ...] = ()) -> str:
        """Add a document. `spell_out` names keys to write even at their defaults, for people to find."""
        name = new_id(about)
        record = _fit_to_write(record)
        given: Values = to_values(record)
        values = {
            key: value for key, value in to_values(record, everything=True).items() if key in {*given, *spell_out}
        }
        folder.records[name] = record
        self.record(e.Created(kind=folder.kind, id=name, values=values))
        return name

    def update(self, folder: Folder[D], name: str, *, spell_out: tuple[str, ...] = (), **fields: Any) -> None:
        old = folder.records[name]
        fit = _fit_to_write(replace(old, **fields))
        new = folder.records[name] = replace(old, **{key: getattr(fit, key) for key in fields})
        changed = [key for key in fields if getattr(new, key) != getattr(old, key) or key in spell_out]
        if changed:
            values: Values = {key: plain(getattr(new, key)) for key in changed}
            was = {key: plain(getattr(old, key)) for key in changed}
            self.record(e.Changed(kind=folder.kind, id=name, values=values, was=was))
        if new.is_open != (name in self.ledger.files.seen[folder.kind]):
            self.record(e.Seen(kind=folder.kind, id=name, values=to_values(new) if new.is_open else None))


def _fit_to_write(record: D) -> D:
    """Without callback tokens, since the file is tracked. What could not be read back is refused."""
    record = build(type(record), hidden(to_values(record)))
    if len(msgspec.json.encode(to_values(record))) > documents.LARGEST // 2:
        what = "a WorkItem" if isinstance(record, WorkItem) else "a timer"
        raise InvalidError(f"{what} holds at most {documents.LARGEST // 2048} KiB; put long text in a file and name it")
    return record
