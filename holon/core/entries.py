"""The entries of an agent's journal. What is renamed here must keep its stored name."""

from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from msgspec import Struct, convert, field

from holon.core.briefs import Account, CheckRun
from holon.core.checks import Setter
from holon.core.differences import Printed
from holon.core.images import Enclosure, Image
from holon.core.items import Outcome, Wait
from holon.core.jobs import Job
from holon.core.records import Values
from holon.core.roles import RoleName

Kind = Literal["work_item", "timer"]
Origin = Literal["operator", "edit", "agent", "external", "timer", "task", "callback", "runtime"]
DeliveryMode = Literal["wake_only", "enqueue_message"]
Signature = Literal["github", "gitlab", "standard", "slack"]
CallbackEnding = Literal["cancelled", "revoked", "expired"]
TaskStatus = Literal["running", "completed", "failed", "cancelled", "interrupted"]
Adjustment = Literal[
    "no_reasoning",
    "thinking_budget",
    "adaptive_thinking",
    "completion_tokens",
    "no_cache_hints",
    "signature_placeholder",
    "reasoning_placeholder",
    "strict_turns",
    "drop_reasoning",
    "as_text",
    "in_brief",
]


def _snake_case(name: str) -> str:
    return "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in name).lstrip("_")


class Base(Struct, kw_only=True, omit_defaults=True, tag=_snake_case):
    seq: int = 0
    at: datetime = datetime.fromtimestamp(0, UTC)
    more: bool = False  # the next line belongs to the same change, which counts whole or not at all


# Messages


class Message(Base, kw_only=True):
    id: str
    origin: Origin
    text: str
    source: str = ""  # the timer, task, callback or agent that it came from
    work_item: str = ""
    question: str = ""  # what it answers
    edited_fields: list[str] = field(default_factory=list, name="keys")
    quiet: bool = False  # wakes nobody, and goes along with the next step
    job: Job | None = None
    files: list[Enclosure] = []

    @property
    def cause(self) -> str:
        return {"runtime": "work-item", "timer": f"timer {self.source}"}.get(self.origin, self.origin)

    @property
    def trust(self) -> str:
        return {"operator": "operator", "edit": "operator", "runtime": "runtime"}.get(self.origin, "evidence")


class Delivered(Base, kw_only=True):
    messages: list[str]
    text: str = ""  # exactly what the model was shown, so that later requests repeat it byte for byte
    shown: str = ""  # the id and a digest of the WorkItem that it spells out
    images: list[Image] = []
    briefings: dict[str, int] = {}  # by subject, a digest of what it tells besides: bearings, guidance and notes


class Withdrawn(Base, kw_only=True):
    messages: list[str]


class StoodInForWait(Base, kw_only=True, tag="heeded"):
    """These messages have stood in for a wait that came too late, and do not do so again."""

    messages: list[str]


# Turns


class ToolCall(Struct, omit_defaults=True):
    id: str
    name: str
    arguments: Values = {}
    problem: str = ""  # why it must not run


class Usage(Struct, omit_defaults=True):
    input: int = 0
    output: int = 0
    cached: int = 0  # the part of `input` that the provider's cache served
    cache_write: int = 0  # and the part that it stored
    long_cache_write: int = 0  # the part of that which it stored for longer
    cache_seconds: int = 0  # for how long it was asked to, if that is less than an hour
    estimated: bool = False
    bytes: int = 0  # of the request, if it held only text
    cost: float = 0.0
    billed: bool = False  # the cost is the server's own figure
    work_item: str = ""
    cause: str = ""


class TurnStarted(Base, kw_only=True):
    work_item: str = ""
    job: Job | None = None


class Reply(Base, kw_only=True):
    model: str
    text: str = ""
    calls: list[ToolCall] = []
    usage: Usage | None = None
    cut_off: bool = False
    stopped_by: str = ""  # the server's word for why it was cut off, if that was not the output limit
    native: Any = None  # reasoning and signatures, which only `model` can read
    result_room: int = 60_000  # bytes for each call's result, on average


class Compacted(Base, kw_only=True):
    """`text` takes the place of all but the last `kept` entries of the history."""

    text: str
    kept: int
    model: str = ""
    usage: Usage | None = None
    was_stale: bool = False  # it still fitted the window, but was not worth its cost


class HistoryReset(Base, kw_only=True):
    """The operator has had the agent begin afresh."""


class Declined(Base, kw_only=True):
    """No model will answer the open turn, which therefore leaves the history."""

    reason: str
    suspects: list[str] = []  # the WorkItem and the timers that it was for
    clears_history: bool = False  # what came before goes too
    again: bool = False  # the operator has been told of the same


class Unanswered(Base, kw_only=True):
    """A request has brought no reply, and has cost something all the same."""

    model: str
    usage: Usage | None = None


class Rejected(Base, kw_only=True):
    """The server will not take a request in this form, so the next is adjusted."""

    model: str
    reason: str
    adjustment: Adjustment


class NearLimit(Base, kw_only=True):
    text: str


class Overflowed(Base, kw_only=True):
    model: str
    bytes: int
    reason: str = ""


class ImagesRefused(Base, kw_only=True):
    """The model is sent a note in place of each image that has come so far."""

    model: str
    reason: str


class ModelFailed(Base, kw_only=True):
    """Other models are preferred to it `until` then."""

    model: str
    reason: str
    until: datetime
    is_temporary: bool = field(default=False, name="passing")
    server_named_the_time: bool = field(default=False, name="told")
    declined: bool = False  # only this turn


class ToolResult(Base, kw_only=True):
    call: str
    name: str
    result: Values

    @property
    def images(self) -> list[Image]:
        return convert(self.result["images"], list[Image]) if "images" in self.result else []


class Yielded(Base, kw_only=True):
    """A tool has asked that the turn end."""

    silent: bool = False
    at_once: bool = False  # without making the remaining calls


class TurnEnded(Base, kw_only=True):
    reply: str = ""
    aborted: bool = False
    silent: bool = False
    routine: str = ""  # the recurring work of which it was one round


class Paused(Base, kw_only=True):
    """The runner left the turn open on purpose: for a retry, or because it was told to leave."""

    reason: str = ""
    retry_at: datetime | None = None


class Resumed(Base, kw_only=True):
    crashed: bool = False


class Parked(Base, kw_only=True):
    reason: str
    remedy: str = ""
    settings: str = ""  # a digest; the agent goes on by itself when it changes
    until: datetime | None = None  # or at this time
    work_item: str = ""  # or when this item ends
    again: bool = False  # for the same trouble, of which the operator has been told

    def __str__(self) -> str:
        return f"{self.reason}; {self.remedy}" if self.remedy else self.reason


class Stopped(Base, kw_only=True):
    with_parent: bool = False


class Started(Base, kw_only=True):
    """The agent is neither stopped nor parked any longer."""

    on_trial: bool = False  # only time has passed, so its failures still count
    by_operator: bool = False  # which grants the turn and its item their allowance again


class Remembered(Base, kw_only=True):
    """The result of something that must not be done again under the same key."""

    key: str
    value: Values = {}


# WorkItems and timers


class Created(Base, kw_only=True):
    kind: Kind
    id: str
    values: Values


class Changed(Base, kw_only=True):
    """Each key is written only while the file still says what it `was`: a person's edit wins, and a redo is safe."""

    kind: Kind
    id: str
    values: Values
    was: Values


class Seen(Base, kw_only=True):
    """What a file says since a person changed it; None once it is finished or gone."""

    kind: Kind
    id: str
    values: Values | None = None


class Renamed(Base, kw_only=True):
    kind: Kind
    old: str
    new: str


class SetupSeen(Base, kw_only=True):
    """A digest of the role, and of each setting."""

    digests: dict[str, str]


class Ordered(Base, kw_only=True):
    """Words of the operator's are added to the standing orders."""

    text: str
    file: str
    digest: str  # of the file with them, so that the addition is not taken for an edit by hand

    def __str__(self) -> str:
        return f'new standing order: "{self.text}" To withdraw it, delete its line in {self.file}'


class OrdersAppeared(Base, kw_only=True):
    """Lines have come into the standing orders, from an unknown hand, while the agent was at work."""

    text: str
    file: str

    def __str__(self) -> str:
        advice = f"Unless you wrote that, delete it from {self.file}"
        return f'while the agent was at work, this appeared in its standing orders: "{self.text}" {advice}'


class TrackedFileWritten(Base, kw_only=True):
    path: str  # relative to the agent


class FileKnown(Base, kw_only=True):
    """What a file held when a file tool last showed it to the agent, or wrote it."""

    path: str
    digest: str
    unread_from: int = 0  # the first line that the agent has not been shown; 0 if there is none


class Committed(Base, kw_only=True):
    files: list[str] = []
    as_of: int = 0  # a `seq`
    failure: str = ""


class Picked(Base, kw_only=True):
    work_item: str


class Briefed(Base, kw_only=True):
    work_item: str
    outcome: Outcome
    text: str


class Claimed(Base, kw_only=True):
    """The agent calls the item completed. That stands if `command` passes and the item still `asks_for` the same."""

    work_item: str
    account: Account
    command: str
    asks_for: int  # a digest


class ClaimLapsed(Base, kw_only=True):
    work_item: str
    reason: str


class Checked(Base, kw_only=True):
    work_item: str
    run: CheckRun


class Reopened(Base, kw_only=True):
    work_item: str


class AgentWaits(Base, kw_only=True):
    """The agent's own wait, when it has no current item; None releases it."""

    wait: Wait | None = None
    job: Job | None = None
    dropped: bool = False  # given up, so that no turn follows


class TimerArmed(Base, kw_only=True):
    key: str


class TimerFired(Base, kw_only=True):
    key: str
    missed: bool = False
    by_hand: bool = False


class TimerGaveWork(Base, kw_only=True):
    timer: str
    work_item: str
    job: Job | None = None


class FiringEnded(Base, kw_only=True):
    timer: str
    outcome: Literal["reported", "skipped", "missed", "failed"]
    detail: str = ""
    again: bool = False  # the operator has been told of this failure


class CheckPrinted(Base, kw_only=True):
    """What the check of a timer that wakes on a change has printed, recorded whenever that differs."""

    timer: str
    check: str
    printed: Printed


class FilesNoted(Base, kw_only=True):
    """The files under a timer's path that it has dealt with, by a stamp of each. A new pattern starts afresh."""

    timer: str
    pattern: str
    stamps: dict[str, int] = {}
    gone: list[str] = []


class WaitTried(Base, kw_only=True):
    """The command of a wait has not succeeded yet."""

    key: str
    detail: str


class Problems(Base, kw_only=True):
    """What is wrong with the agent's files, recorded whenever that changes."""

    problems: list[str] = []


class ServerFailed(Base, kw_only=True):
    """An MCP server cannot be used. That is a problem until it has recovered, or is gone from the settings."""

    server: str
    cause: str
    only_calls: bool = False  # it lists its tools, so only a call can show that it has recovered


class ServerRecovered(Base, kw_only=True):
    server: str


# Checkpoints


class Checkpoint(Base, kw_only=True):
    """What a workspace holds now. Until the next one, what changes there is the doing of `by`, if that is given."""

    workspace: str
    tree: str = ""
    trouble: str = ""  # why there is no tree
    by: str = ""  # a turn or an undo, such as "turn-41"
    work_item: str = ""
    undoes: str = ""  # for an undo, the item, turn or undo that it takes back
    file_time: int = 0  # by the clock of the file system, in nanoseconds
    reflog_bytes: int = 0  # how long the repository's log of HEAD is
    before: str = ""  # the last tree, if it had to be amended by files that were there but out of sight
    commits: list[str] = []  # since the last checkpoint


class CheckpointsExpired(Base, kw_only=True):
    changesets: list[int]


# Tasks


class Child(Struct):
    objective: str
    template: str
    workspace_mode: str
    verify: str = ""


class Tty(Struct, omit_defaults=True):
    size: tuple[int, int]  # rows and columns
    is_taken_inside: bool = False  # a sandbox makes it the controlling terminal, so that Ctrl+C spares the sandbox


class TaskStarted(Base, kw_only=True):
    id: str
    summary: str  # for a check, its timer's id
    argv: list[str]
    workdir: str
    output_bytes: int
    role: RoleName = "task"
    work_item: str = ""
    workspace: str = ""  # in which what changes while it runs counts as the agent's doing
    timeout_ms: int | None = None
    accepts_input: bool = False
    needs_approval: bool = False
    tty: Tty | None = None
    script: str = ""  # the command, if it is too long for `argv`, which then reads it from the keeper
    stdin: str | None = None
    env: dict[str, str] = {}  # beyond the usual; never a secret
    child: Child | None = None  # an agent, named after the task, in place of a command
    inline_until: datetime | None = None  # whoever started it means to collect the result by then

    @property
    def command(self) -> str:
        """As it was given, without the shell, the sandbox or the relay that runs it."""
        return self.script or self.argv[-1]


class TaskBackgrounded(Base, kw_only=True):
    id: str


class Approved(Base, kw_only=True):
    id: str


class HookFailed(Base, kw_only=True):
    path: str
    detail: str


class TaskFed(Base, kw_only=True):
    id: str
    text: str = ""
    close: bool = False


class OutputShown(Base, kw_only=True):
    """The call `key` has been given these bytes of a task's output. What follows them is new."""

    id: str
    start: int = 0
    end: int
    key: str = ""


class TaskStopping(Base, kw_only=True):
    id: str
    report: bool = False


class Spent(NamedTuple):
    tokens: int = 0
    cost: float = 0.0
    cached: int = 0  # the part of `tokens` that a cache served

    def plus(self, other: "Spent") -> "Spent":
        return Spent(self.tokens + other.tokens, self.cost + other.cost, self.cached + other.cached)


class TaskEnded(Base, kw_only=True):
    id: str
    status: TaskStatus
    exit_status: int | None = None
    spent: Spent = Spent()  # by a child


# Callbacks


class CallbackCreated(Base, kw_only=True):
    id: str
    digest: str  # of its token
    mode: DeliveryMode
    summary: str
    source: str = ""
    condition: str = ""
    work_item: str = ""
    expires_at: datetime | None = None
    signature: Signature | None = None
    secret_env: str = ""
    events: list[str] = []  # patterns; none stands for every event
    check: str = ""
    check_set_by: Setter = "operator"
    workspace: str = ""  # in which the agent's check runs, if the callback belongs to no item


class HeldDelivery(Struct, omit_defaults=True):
    file: str  # that holds its body
    event: str = ""
    content_type: str = ""


class CallbackReceived(Base, kw_only=True):
    id: str
    delivery: str = ""
    filtered: bool = False  # by its event
    held: HeldDelivery | None = None  # for the callback's check


class CallbackChecked(Base, kw_only=True):
    """What came of the callback's oldest held delivery."""

    id: str
    outcome: Literal["passed", "filtered", "failed"]
    detail: str = ""
    again: bool = False  # the operator has been told that the check fails


class CallbackEnded(Base, kw_only=True):
    id: str
    digest: str
    status: CallbackEnding


class Applied(Base, kw_only=True):
    """Every earlier entry's effect on the files is on disk."""


_OnDocuments = Created | Changed | Briefed | Reopened | Ordered
Effect = _OnDocuments | TaskStarted | TaskFed | TaskStopping | CallbackCreated | CallbackEnded
Charged = Reply | Compacted | Unanswered
History = Delivered | Reply | ToolResult
_OfMessages = Message | Withdrawn | StoodInForWait | CallbackReceived | CallbackChecked
_OfModels = (
    History | Compacted | Overflowed | ImagesRefused | ModelFailed | Rejected | Unanswered | Declined | HistoryReset
)
_OfTurns = TurnStarted | Yielded | TurnEnded | Paused | Resumed | Remembered | Picked
_OfAgents = Parked | Stopped | Started | AgentWaits | Problems | ServerFailed | ServerRecovered | NearLimit
_OfFiles = Effect | Applied | Seen | Renamed | SetupSeen | OrdersAppeared | TrackedFileWritten | FileKnown | Committed
_OfTimers = TimerArmed | TimerFired | TimerGaveWork | FiringEnded | CheckPrinted | FilesNoted | WaitTried
_OfTasks = TaskBackgrounded | Approved | HookFailed | OutputShown | TaskEnded
_OfProof = Claimed | ClaimLapsed | Checked | Checkpoint | CheckpointsExpired
Entry = _OfProof | _OfMessages | _OfModels | _OfTurns | _OfAgents | _OfFiles | _OfTimers | _OfTasks
