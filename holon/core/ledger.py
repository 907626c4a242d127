"""An agent's run state: what its journal adds up to."""

from datetime import datetime
from typing import TypeVar

from msgspec import Struct, field
from msgspec.structs import replace

from holon.core import entries as e
from holon.core.records import Values
from holon.core.spend import Spent, spent_by
from holon.core.timers import Firings

T = TypeVar("T")

AFTER_APPROVAL = "not run: an earlier call awaits approval"
CUT_OFF = "\n[cut off by the output limit]"
REMEMBERED_KEYS = 5000
REMEMBERED_SCHEDULES = 2000
REMEMBERED_WAITS = 20  # for each item
REMEMBERED_INSTRUCTIONS = 200  # for each item: the first and the last
IMPLAUSIBLE_RATIO = 8  # bytes for a token; prose and code have 3 to 5
REMEMBERED_FILES = 500
REMEMBERED_DELIVERIES = 10_000  # for each callback
REMEMBERED_ENDED_CALLBACKS = 50


class Turn(Struct):
    id: int
    work_item: str = ""  # the one that it began on
    job: e.Job | None = None
    messages: list[e.Message] = []
    heeded: list[str] = []  # those that began the turn, and those that have stood in for a wait
    told: bool = False  # whether they are in the history
    calls: list[e.ToolCall] = []  # asked for by the model and not yet answered
    step: int = 0  # the `seq` of the reply that asked for them
    steps: int = 0
    spent: Spent = Spent()
    result_room: int = 0
    overflows: int = 0  # since the last reply
    compactions: int = 0  # likewise
    reply: str = ""
    ending: bool = False
    silent: bool = False
    progressed: bool = False
    paused: e.Paused | None = None
    failures: int = 0
    alerted: bool = False
    crashes: int = 0
    crashed_at: int = 0
    engine: str = ""  # the task that runs a command engine

    def key_of(self, call: e.ToolCall) -> str:
        return f"call:{self.step}:{call.id}"


class Task(Struct):
    """A task whose end has not been recorded."""

    spec: e.TaskStarted
    inline_until: datetime | None
    stopping: bool = False
    report: bool = True
    is_held: bool = False  # for the operator's approval


class Callback(Struct):
    spec: e.CallbackCreated
    ended: e.CallbackEnding | None = None
    deliveries: dict[str, None] = {}
    calls: int = 0
    called_at: datetime | None = None


class Effort(Struct):
    started_at: datetime
    first_id: str
    spent: Spent = Spent()
    past_waits: list[Values] = []
    stalls: int = 0  # turns in a row without progress


class Measure(Struct):
    """What a model's replies have shown about it."""

    bytes_per_token: float = 3.0
    most_bytes: int = 0  # somewhat less than a request that overflowed its window
    truncates: bool = False


class Ledger(Struct):
    seq: int = 0
    active_at: datetime | None = None
    stopped: bool = False
    stopped_with_parent: bool = False
    parked: e.Parked | None = None
    turn: Turn | None = None
    current: str = ""
    waits: list[e.AgentWaits] = []  # the agent's own, and each job's
    job_of: dict[str, e.Job] = {}  # by the id of a WorkItem, task, timer or callback
    pending: list[e.Message] = []
    histories: dict[str, list[e.History]] = {}  # the agent's under "", and each fresh job's under its id
    tasks: dict[str, Task] = {}
    callbacks: dict[str, Callback] = {}
    firings: dict[str, Firings] = {}
    outcomes: dict[str, e.FiringEnded] = {}  # each timer's latest
    timer_items: dict[str, str] = {}  # likewise
    seen: dict[e.Kind, dict[str, Values]] = field(default_factory=lambda: {"work_item": {}, "timer": {}})
    started: dict[str, Effort] = {}  # the open items that have been current
    remembered: dict[str, Values] = {}
    instructions: dict[str, list[e.Message]] = {}  # what the operator has said about each open item
    spent: dict[str, Spent] = {}  # on the latest UTC day with a request
    spent_ever: Spent = Spent()  # with its children's
    models: dict[str, Measure] = {}
    failed: dict[str, e.ModelFailed] = {}
    setup: dict[str, str] = {}
    uncommitted: dict[str, int] = {}  # "KIND:NAME" of each tracked file that Holon has changed, and when
    commit_failure: str = ""
    problems: list[str] = []
    unapplied: list[e.Effect] = []

    @property
    def halted(self) -> bool:
        return self.stopped or self.parked is not None

    @property
    def children(self) -> list[str]:
        return [name for name, task in self.tasks.items() if task.spec.child]

    @property
    def job(self) -> e.Job | None:
        return self.turn.job if self.turn else None

    @property
    def history(self) -> list[e.History]:
        """The open turn's, or else the agent's."""
        return self.histories.setdefault(self.job.id if self.job and self.job.fresh else "", [])

    def job_apart(self, work_item: str) -> e.Job | None:
        return job if (job := self.job_of.get(work_item)) and job.is_apart else None

    def spent_on(self, now: datetime) -> Spent:
        return self.spent.get(now.date().isoformat(), Spent())

    def stalls_of(self, work_item: str) -> int:
        return self.started[work_item].stalls if work_item in self.started else 0

    def add(self, entry: e.Entry) -> None:
        self.seq = entry.seq
        if isinstance(entry, e.Effect):
            self.unapplied.append(entry)
        if isinstance(entry, e.Message | e.Reply | e.TurnEnded):
            self.active_at = entry.at
        if self.turn:
            self._add_to_turn(self.turn, entry)
        self._add_to_models(entry)
        self._add_to_agent(entry)
        self._add_to_documents(entry)
        self._add_to_efforts(entry)
        self._add_to_uncommitted(entry)
        self._add_to_timers(entry)
        self._add_to_tasks(entry)
        self._add_to_callbacks(entry)

    def _add_to_models(self, entry: e.Entry) -> None:
        spenders: list[Turn | Effort] = [one for one in (self.turn, self.started.get(self.current)) if one]
        match entry:
            case e.Reply() | e.Compacted() if usage := entry.usage:
                self.spent = {entry.at.date().isoformat(): self.spent_on(entry.at).plus(spent_by(usage))}
                self.spent_ever = self.spent_ever.plus(spent_by(usage))
                for spender in spenders:
                    spender.spent = spender.spent.plus(spent_by(usage))
                if isinstance(entry, e.Reply) and usage.bytes and not usage.estimated:
                    for other in self.models.values():
                        other.truncates = False
                    measure, ratio = self.models.setdefault(entry.model, Measure()), usage.bytes / usage.input
                    measure.bytes_per_token, measure.truncates = min(max(ratio * 0.9, 1), 4), ratio > IMPLAUSIBLE_RATIO
            case e.Overflowed():
                self.models.setdefault(entry.model, Measure()).most_bytes = entry.bytes * 4 // 5
            case e.ModelFailed():
                self.failed[entry.model] = entry
            case e.SetupSeen() | e.Started(on_trial=False):
                self.failed, self.models = {}, {}
        if isinstance(entry, e.Started) and entry.by_operator and self.parked and self.turn:
            self.turn.steps = 0
            for spender in spenders:
                spender.spent = Spent()

    def _add_to_agent(self, entry: e.Entry) -> None:
        match entry:
            case e.Message():
                self.pending.append(entry)
            case e.Delivered() | e.Withdrawn():
                gone = set(entry.messages)
                self.pending = [message for message in self.pending if message.id not in gone]
            case e.TurnStarted():
                self.turn = Turn(entry.seq, entry.work_item, entry.job)
                self._pick(entry)
            case e.Picked():
                self._pick(entry)
            case e.AgentWaits():
                self.waits = [other for other in self.waits if other.job != entry.job] + [entry] * bool(entry.wait)
            case e.Parked():
                self.parked = entry
            case e.Stopped():
                self.stopped, self.stopped_with_parent = True, entry.with_parent
            case e.Started():
                self.stopped, self.stopped_with_parent, self.parked = False, False, None
            case e.Remembered():
                _remember(self.remembered, entry.key, entry.value, REMEMBERED_KEYS)
            case e.Problems():
                self.problems = entry.problems
            case e.SetupSeen():
                self.setup = entry.digests
            case e.Applied():
                self.unapplied = []

    def _add_to_turn(self, turn: Turn, entry: e.Entry) -> None:
        match entry:
            case e.Delivered():
                delivered = [message for message in self.pending if message.id in entry.messages]
                turn.heeded += [] if turn.messages else entry.messages
                turn.messages += delivered
                turn.progressed |= any(message.origin == "operator" for message in delivered)
                if entry.text:
                    self.history.append(entry)
                    turn.told = True
            case e.Heeded():
                turn.heeded += entry.messages
            case e.Reply():
                self.history.append(entry)
                turn.calls, turn.step, turn.ending = list(entry.calls), entry.seq, not entry.calls
                turn.reply = (entry.text + CUT_OFF * entry.cut_off) if entry.text else turn.reply
                turn.steps += 1
                turn.failures, turn.alerted = 0, False
                turn.result_room, turn.overflows, turn.compactions = entry.result_room, 0, 0
            case e.Compacted():
                history = self.history
                self._put_back_unseen(turn, history[: len(history) - entry.kept])
                history[: len(history) - entry.kept] = [e.Delivered(messages=[], text=entry.text)]
                turn.told, turn.compactions = False, turn.compactions + 1
            case e.Overflowed():
                turn.overflows, turn.compactions = turn.overflows + 1, 0
            case e.ToolResult() if turn.calls:
                self.history.append(entry)
                self.remembered.pop(turn.key_of(turn.calls.pop(0)), None)
                if not turn.calls and turn.step > turn.crashed_at:  # a whole step without a crash
                    turn.crashes = 0
            case e.Yielded():
                turn.ending, turn.silent = True, entry.silent
                if entry.at_once:
                    turn.calls[1:] = [replace(call, problem=AFTER_APPROVAL) for call in turn.calls[1:]]
            case e.Changed(kind="work_item") | e.Seen(kind="work_item") if entry.id == turn.work_item:
                turn.progressed = True
            case e.TaskStarted(role="engine"):
                turn.engine = entry.id
            case e.Created() | e.TaskStarted() | e.CallbackCreated() if turn.job and (turn.calls or turn.engine):
                _remember(self.job_of, entry.id, turn.job, REMEMBERED_KEYS)
            case e.TaskEnded() | e.TaskStopping() if entry.id == turn.engine:
                turn.engine = ""
            case e.Paused():
                turn.paused = entry
                turn.failures += entry.retry_at is not None
            case e.Parked():
                turn.paused = e.Paused()
                turn.failures += 1
                turn.alerted = True
            case e.Stopped():
                turn.paused = e.Paused()
            case e.Started(on_trial=False):
                turn.paused = e.Paused()
                turn.failures = turn.crashes = turn.overflows = 0
                turn.alerted = False
            case e.Resumed():
                turn.paused = None
                if entry.crashed:
                    turn.crashes, turn.crashed_at = turn.crashes + 1, entry.seq
            case e.TurnEnded():
                self.turn = None
                self._forget_finished_jobs()
                if effort := self.started.get(turn.work_item):
                    effort.stalls = 0 if turn.progressed else effort.stalls + 1

    def _put_back_unseen(self, turn: Turn, dropped: list[e.History]) -> None:
        """Messages that no reply has followed were never read: their request overflowed."""
        unseen = {
            name
            for entry in dropped
            if isinstance(entry, e.Delivered) and entry.seq > turn.step
            for name in entry.messages
        }
        self.pending[:0] = [message for message in turn.messages if message.id in unseen]
        turn.messages = [message for message in turn.messages if message.id not in unseen]

    def _add_to_documents(self, entry: e.Entry) -> None:
        match entry:
            case e.Created() | e.Seen() if entry.values is not None:
                self.seen[entry.kind][entry.id] = dict(entry.values)
            case e.Seen():
                self.seen[entry.kind].pop(entry.id, None)
                if entry.kind == "work_item":
                    self.started.pop(entry.id, None)
                    self.instructions.pop(entry.id, None)
                    self.current = "" if self.current == entry.id else self.current
            case e.Changed() if entry.id in self.seen[entry.kind]:
                self.seen[entry.kind][entry.id] |= entry.values
            case e.Renamed():
                _rekey(self.seen[entry.kind], entry)
                _rekey(self.job_of, entry)
                self._rename_item(entry) if entry.kind == "work_item" else self._rename_timer(entry)

    def _rename_item(self, entry: e.Renamed) -> None:
        _rekey(self.started, entry)
        _rekey(self.instructions, entry)
        self.current = entry.new if self.current == entry.old else self.current
        self.timer_items = {name: entry.new if item == entry.old else item for name, item in self.timer_items.items()}
        owned: list[e.Message | e.TaskStarted | e.CallbackCreated | Turn] = [*self.pending, *filter(None, [self.turn])]
        owned += [task.spec for task in self.tasks.values()] + [callback.spec for callback in self.callbacks.values()]
        for belonging in owned:
            if belonging.work_item == entry.old:
                belonging.work_item = entry.new

    def _rename_timer(self, entry: e.Renamed) -> None:
        _rekey(self.outcomes, entry)
        _rekey(self.timer_items, entry)
        for key in [key for key in self.firings if key.startswith(f"{entry.old}/")]:
            self.firings[entry.new + key.removeprefix(entry.old)] = self.firings.pop(key)
        for own in self.waits:
            if own.wait and own.wait.resource == entry.old:
                own.wait = replace(own.wait, resource=entry.new)

    def _add_to_efforts(self, entry: e.Entry) -> None:
        match entry:
            case e.Changed(kind="work_item") | e.Seen(kind="work_item") if effort := self.started.get(entry.id):
                effort.stalls = 0
                if isinstance(entry, e.Changed) and entry.was.get("wait"):
                    effort.past_waits = [*effort.past_waits, entry.was["wait"]][-REMEMBERED_WAITS:]
            case e.Delivered() | e.Picked() if self.turn:
                for message in self.turn.messages:
                    if message.origin == "operator":
                        self._note_instruction(message)

    def _note_instruction(self, message: e.Message) -> None:
        """A message that names no item may be about any that is under way, unless it is a job's."""
        for name in [message.work_item or self.current] if message.work_item or message.job else self.started:
            said = self.instructions.setdefault(name, []) if name in self.seen["work_item"] else []
            if not any((earlier.text, earlier.question) == (message.text, message.question) for earlier in said):
                said.append(message)
                if len(said) > REMEMBERED_INSTRUCTIONS:
                    del said[REMEMBERED_INSTRUCTIONS // 2]

    def _add_to_uncommitted(self, entry: e.Entry) -> None:
        match entry:
            case e.Created() | e.Changed():
                name = f"{entry.kind}:{entry.id}"
            case e.Briefed() | e.Reopened():
                name = f"brief:{entry.work_item}"
            case e.TrackedFileWritten():
                name = f"file:{entry.path}"
            case e.Committed():
                self.commit_failure = entry.failure
                done = {name for name in entry.files if self.uncommitted.get(name, 0) <= entry.as_of}
                self.uncommitted = {name: seq for name, seq in self.uncommitted.items() if name not in done}
                return
            case _:
                return
        _remember(self.uncommitted, name, entry.seq, REMEMBERED_FILES)

    def _add_to_timers(self, entry: e.Entry) -> None:
        match entry:
            case e.TimerArmed() if firings := self.firings.get(entry.key):
                firings.since, firings.through = min(firings.since, entry.at), entry.at
            case e.TimerArmed():
                spent = [key for key in self.firings if key.partition("/")[0] not in self.seen["timer"]]
                for key in spent[:-REMEMBERED_SCHEDULES]:
                    del self.firings[key]
                    self.outcomes.pop(key.partition("/")[0], None)
                self.firings[entry.key] = Firings(entry.at, entry.at)
            case e.TimerFired() if firings := self.firings.get(entry.key):
                if entry.by_hand:
                    firings.by_hand += 1
                else:
                    firings.through, firings.passed, firings.count = entry.at, True, firings.count + (not entry.missed)
                firings.last_fired_at = firings.last_fired_at if entry.missed else entry.at
            case e.TimerGaveWork():
                self.timer_items[entry.timer] = entry.work_item
                if entry.job:
                    _remember(self.job_of, entry.work_item, entry.job, REMEMBERED_KEYS)
            case e.FiringEnded():
                self.outcomes[entry.timer] = entry

    def _add_to_tasks(self, entry: e.Entry) -> None:
        match entry:
            case e.TaskStarted():
                self.tasks[entry.id] = Task(
                    entry, entry.inline_until, report=entry.is_the_agents, is_held=entry.needs_approval
                )
            case e.TaskBackgrounded() if task := self.tasks.get(entry.id):
                task.inline_until = None
            case e.Approved() if task := self.tasks.get(entry.id):
                task.is_held = False
            case e.TaskStopping() if task := self.tasks.get(entry.id):
                task.stopping, task.report = True, entry.report
            case e.TaskEnded() if task := self.tasks.pop(entry.id, None):
                self.spent_ever = self.spent_ever.plus(Spent(*entry.spent))
                if effort := self.started.get(task.spec.work_item):
                    effort.spent = effort.spent.plus(Spent(*entry.spent))

    def _add_to_callbacks(self, entry: e.Entry) -> None:
        match entry:
            case e.CallbackCreated():
                ended = [name for name, callback in self.callbacks.items() if callback.ended]
                for name in ended[:-REMEMBERED_ENDED_CALLBACKS]:
                    del self.callbacks[name]
                self.callbacks[entry.id] = Callback(entry)
            case e.CallbackReceived() if callback := self.callbacks.get(entry.id):
                callback.calls, callback.called_at = callback.calls + 1, entry.at
                if entry.delivery:
                    _remember(callback.deliveries, entry.delivery, None, REMEMBERED_DELIVERIES)
            case e.CallbackEnded() if callback := self.callbacks.get(entry.id):
                callback.ended, callback.deliveries = entry.status, {}

    def _forget_finished_jobs(self) -> None:
        jobs = [*map(self.job_of.get, [*self.seen["work_item"], *self.tasks]), *(own.job for own in self.waits)]
        live = {"", *(job.id for job in jobs if job), *(message.job.id for message in self.pending if message.job)}
        self.histories = {name: history for name, history in self.histories.items() if name in live}

    def _pick(self, entry: e.TurnStarted | e.Picked) -> None:
        self.current = entry.work_item
        if self.current:
            self.started.setdefault(self.current, Effort(entry.at, self.current))


def _remember(table: dict[str, T], key: str, value: T, most: int) -> None:
    table[key] = value
    if len(table) > most:
        del table[next(iter(table))]


def _rekey(table: dict[str, T], entry: e.Renamed) -> None:
    if entry.old in table:
        table[entry.new] = table.pop(entry.old)
