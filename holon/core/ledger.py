"""An agent's run state: what its journal adds up to."""

from datetime import datetime

from msgspec import Struct, field

from holon.core import entries as e
from holon.core.jobs import Job
from holon.core.records import Values
from holon.core.spend import Spent
from holon.core.timers import Firings


class Turn(Struct):
    id: int
    work_item: str = ""  # the one that it began on
    ended_item: str = ""  # the last that ended while it was current
    job: Job | None = None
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
    job_of: dict[str, Job] = {}  # by the id of a WorkItem, task, timer or callback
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
    def job(self) -> Job | None:
        return self.turn.job if self.turn else None

    @property
    def history(self) -> list[e.History]:
        """The open turn's, or else the agent's."""
        return self.histories.setdefault(self.job.id if self.job and self.job.fresh else "", [])

    def job_apart(self, work_item: str) -> Job | None:
        return job if (job := self.job_of.get(work_item)) and job.is_apart else None

    def spent_on(self, now: datetime) -> Spent:
        return self.spent.get(now.date().isoformat(), Spent())

    def stalls_of(self, work_item: str) -> int:
        return self.started[work_item].stalls if work_item in self.started else 0
