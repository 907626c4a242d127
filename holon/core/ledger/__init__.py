"""An agent's run state: what its journal adds up to. Each subject has a module, with its record and its fold."""

from collections.abc import Collection
from datetime import datetime

from msgspec import field

from holon.core import entries as e
from holon.core.jobs import Job
from holon.core.ledger import (
    addresses,
    approved,
    callbacks,
    checkpoints,
    clock,
    commits,
    control,
    declines,
    effects,
    files,
    gaps,
    history,
    hooks,
    items,
    jobs,
    known_files,
    messages,
    models,
    notices,
    progress,
    proofs,
    relocation,
    results,
    rhythm,
    routines,
    servers,
    spending,
    tasks,
    timers,
    turn,
    waits,
)
from holon.core.ledger.addresses import Addresses
from holon.core.ledger.callbacks import Callback
from holon.core.ledger.checkpoints import Checkpoints, label_of
from holon.core.ledger.commits import Commits
from holon.core.ledger.control import Control
from holon.core.ledger.declines import Declines
from holon.core.ledger.effects import Effects
from holon.core.ledger.files import Files
from holon.core.ledger.hooks import Queue
from holon.core.ledger.items import Items
from holon.core.ledger.jobs import LastRun
from holon.core.ledger.models import Models
from holon.core.ledger.notices import Notices
from holon.core.ledger.parts import Part
from holon.core.ledger.progress import Progress
from holon.core.ledger.proofs import Proofs
from holon.core.ledger.results import OwedResult
from holon.core.ledger.rhythm import Rhythm
from holon.core.ledger.routines import Routines
from holon.core.ledger.spending import Spending
from holon.core.ledger.tasks import Task
from holon.core.ledger.timers import Timers
from holon.core.ledger.turn import Turn
from holon.core.roles import RoleName


class Ledger(Part):
    seq: int = 0
    has_gaps: bool = False
    active_at: datetime | None = None
    latest_at: datetime | None = None  # of any entry since the clock was last corrected
    turn: Turn | None = None
    pending: list[e.Message] = []
    histories: dict[str, list[e.History]] = {}  # the agent's under "", and each fresh job's under its id
    waits: list[e.AgentWaits] = []
    tries: dict[str, e.WaitTried] = {}
    job_of: dict[str, Job] = {}
    owed_results: dict[str, OwedResult] = {}
    tasks: dict[str, Task] = {}
    approved_checks: list[str] = []
    shown_output: dict[str, e.OutputShown] = {}
    callbacks: dict[str, Callback] = {}
    known_files: dict[str, e.FileKnown] = {}
    failed_servers: dict[str, e.ServerFailed] = {}
    owed_to_hooks: dict[str, Queue] = {}
    notices: Notices = field(default_factory=Notices)
    addresses: Addresses = field(default_factory=Addresses)
    control: Control = field(default_factory=Control)
    items: Items = field(default_factory=Items)
    timers: Timers = field(default_factory=Timers)
    files: Files = field(default_factory=Files)
    spending: Spending = field(default_factory=Spending)
    last_run: LastRun = field(default_factory=LastRun)
    models: Models = field(default_factory=Models)
    proofs: Proofs = field(default_factory=Proofs)
    checkpoints: Checkpoints = field(default_factory=Checkpoints)
    progress: Progress = field(default_factory=Progress)
    declines: Declines = field(default_factory=Declines)
    rhythm: Rhythm = field(default_factory=Rhythm)
    routines: Routines = field(default_factory=Routines)
    commits: Commits = field(default_factory=Commits)
    effects: Effects = field(default_factory=Effects)

    def add(self, entry: e.Entry) -> None:
        if isinstance(entry, e.Lost):
            self.has_gaps = True
            if verdict := gaps.verdict_in(entry, self.pending, self.callbacks):
                self._fold(verdict)
        while self.has_gaps and (implied := gaps.implied_by(entry, self.turn, self.history, self.tasks)):
            self._fold(implied)
        self._fold(entry)

    def _fold(self, entry: e.Entry) -> None:
        self.seq = entry.seq
        if isinstance(entry, e.ToolResult) and not (self.turn and self.turn.step.calls):
            return  # its call's line has been lost, and no API takes a result alone
        if isinstance(entry, e.Message | e.Reply | e.TurnEnded):
            self.active_at = entry.at

        if isinstance(entry, e.Relocated):
            self._relocate(entry)
        if isinstance(entry, e.ClockCorrected):
            self._correct_clock(entry.at)
        self.latest_at = max(self.latest_at or entry.at, entry.at)

        # These need other parts as they stood before the entry, so they come first.
        is_parked = self.turn is not None and self.control.parked is not None
        spending.fold(self.spending, entry, self.items, self.tasks, is_parked)
        effects.fold(self.effects, entry, self.turn)
        jobs.fold(self.job_of, entry, self.turn)
        proofs.fold(self.proofs, entry, self.turn, self.tasks, self.checkpoints)
        progress.fold(self.progress, entry, self.turn, self.pending)
        if self.turn:
            turn.fold(self.turn, entry, self.pending, self.history, self.current)
            history.fold(self.history, entry, self.turn.id)
        routines.fold(self.routines, entry, self.turn, self.history)
        items.fold(self.items, entry, self.turn, self.open_items, self.tasks)

        control.fold(self.control, entry)
        jobs.fold_last_run(self.last_run, entry)
        messages.fold(self.pending, entry)
        waits.fold(self.waits, entry)
        waits.fold_tries(self.tries, entry)
        approved.fold(self.approved_checks, entry, self.tasks)
        tasks.fold(self.tasks, entry)
        tasks.fold_shown(self.shown_output, entry)
        callbacks.fold(self.callbacks, entry)
        models.fold(self.models, entry)
        declines.fold(self.declines, entry, self.turn)
        results.fold(self.owed_results, entry, self.turn)
        rhythm.fold(self.rhythm, entry, self.turn)
        servers.fold(self.failed_servers, entry)
        notices.fold(self.notices, entry)
        hooks.fold(self.owed_to_hooks, entry)
        addresses.fold(self.addresses, entry, self.turn, self.current)
        commits.fold(self.commits, entry)
        files.fold(self.files, entry)
        known_files.fold(self.known_files, entry)
        checkpoints.fold(self.checkpoints, entry, self.turn)
        timers.fold(self.timers, entry, self.files.seen["timer"])

        if isinstance(entry, e.TurnStarted):
            self.turn = Turn(entry.seq, entry.work_item, entry.job)
            self.histories.setdefault(self._history_name, [])
        elif isinstance(entry, e.TurnEnded):
            self.turn = None
            self._forget_finished_jobs()
        elif isinstance(entry, e.HistoryReset):
            self.histories = {name: [] for name in self.histories}
        elif isinstance(entry, e.Checkpoint) and self.turn and self.turn.has_acted:
            self.turn.has_progressed |= any(not one.trouble for one in self.checkpoints.made_by(self.label))

    @property
    def current(self) -> str:
        """The WorkItem that the agent is at, or ""."""
        return self.items.current

    @property
    def open_items(self) -> Collection[str]:
        """As far as the journal knows. A file may have been edited since."""
        return self.files.seen["work_item"].keys()

    @property
    def job(self) -> Job | None:
        return self.turn.job if self.turn else None

    @property
    def history(self) -> list[e.History]:
        """The open turn's, or else the agent's."""
        return self.histories.get(self._history_name, [])

    @property
    def label(self) -> str:
        """What changes to a workspace that begin now are put down to."""
        return label_of(self.turn, self.seq)

    def job_apart(self, work_item: str) -> Job | None:
        return job if (job := self.job_of.get(work_item)) and job.is_apart else None

    def tasks_in_role(self, role: RoleName) -> dict[str, Task]:
        return {name: task for name, task in self.tasks.items() if task.spec.role == role}

    @property
    def _history_name(self) -> str:
        return self.job.id if self.job and self.job.fresh else ""

    def _relocate(self, entry: e.Relocated) -> None:
        owed = [effect for effect in self.effects.unapplied if isinstance(effect, e.OnDocuments)]
        if entry.is_copy and self.turn:
            history.drop(self.history, self.turn.id, entry.seq)
        relocation.fold(self, entry)
        if entry.is_copy:
            self.effects.unapplied += owed

    def _correct_clock(self, now: datetime) -> None:
        self.latest_at = now
        clock.retry_now(now, self.control, self.turn, self.models)
        clock.bring_forward(now, self.callbacks, self.tasks, self.items)

    def _forget_finished_jobs(self) -> None:
        unfinished = [self.job_of.get(name) for name in (*self.open_items, *self.tasks)]
        unfinished += [own.job for own in self.waits] + [message.job for message in self.pending]
        kept = {"", *self.owed_results, *(job.id for job in unfinished if job)}
        self.histories = {name: entries for name, entries in self.histories.items() if name in kept}
