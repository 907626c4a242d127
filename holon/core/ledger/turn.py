"""The open turn: what it has been given, how far its step has come, and what has held it up."""

from datetime import datetime
from typing import Literal

from msgspec import field
from msgspec.json import encode
from msgspec.structs import replace

from holon.core import entries as e
from holon.core import replies
from holon.core.jobs import Job
from holon.core.ledger.history import replaced_by
from holon.core.ledger.parts import Part, rename_owner
from holon.core.records import Values

AFTER_APPROVAL = "not run: an earlier call awaits approval"
LARGEST_RESULT = 60_000

State = Literal["asking", "calling", "ending", "paused"]


class Given(Part):
    messages: list[e.Message] = []
    acted_on: list[str] = []  # the ids of those that began the turn, and of those that have stood in for a wait
    is_in_history: bool = False

    @property
    def has_operators_word(self) -> bool:
        return any(message.origin == "operator" for message in self.messages)


def _fold_given(given: Given, entry: e.Entry, pending: list[e.Message]) -> None:
    match entry:
        case e.Delivered():
            if not given.messages:
                given.acted_on += entry.messages
            given.messages += [message for message in pending if message.id in entry.messages]
            if entry.text:
                given.is_in_history = True
        case e.StoodInForWait():
            given.acted_on += entry.messages
        case e.Compacted():
            given.is_in_history = False


class Step(Part):
    """The model's latest reply in this turn, and what has come of it."""

    seq: int = 0  # of the reply; 0 before the first
    calls: list[e.ToolCall] = []  # those that have no result yet
    text: str = ""
    unsettled: list[str] = []  # in words, the calls that have failed or still run
    room_left: int = 0  # in bytes, for the results that are to come
    least_room: int = 0  # which is held back for each of them
    overflows: int = 0  # of the request that is to follow
    compactions: int = 0  # since the reply or the last overflow

    @property
    def result_room(self) -> int:
        """For the next call's result. Most results are short, so one that is long may take more than its part."""
        return min(max(self.room_left - self.least_room * (len(self.calls) - 1), self.least_room), LARGEST_RESULT)

    def key_of(self, call: e.ToolCall) -> str:
        """The idempotency key under which the call's effects are journalled."""
        return f"call:{self.seq}:{call.id}"


def _fold_step(step: Step, entry: e.Entry) -> None:
    match entry:
        case e.Reply():
            step.seq, step.calls = entry.seq, list(entry.calls)
            step.room_left, step.least_room = entry.result_room * len(entry.calls), entry.result_room // 2
            step.text, step.unsettled = entry.text, []
            step.overflows = step.compactions = 0
        case e.ToolResult():
            step.room_left -= len(encode(entry.result))
            if unsettled := _why_unsettled(step.calls.pop(0), entry.result):
                step.unsettled.append(unsettled)
        case e.Yielded(at_once=True):
            step.calls[1:] = [replace(call, problem=AFTER_APPROVAL) for call in step.calls[1:]]
        case e.Compacted(was_stale=False):
            step.compactions += 1
        case e.Overflowed():
            step.overflows += 1
            step.compactions = 0
        case e.Started(on_trial=False):
            step.overflows = 0


def _why_unsettled(call: e.ToolCall, result: Values) -> str:
    if "error" in result:
        return f"{call.name} failed"
    if call.name == "SpawnAgent" or (call.name == "ExecCommand" and result.get("status") == "running"):
        return f"task {result.get('task_id')} is still running"
    if call.name == "ExecCommand" and result.get("status") != "completed":
        return f"task {result.get('task_id')} did not succeed"
    return ""


class Ending(Part):
    is_due: bool = False  # once the calls have their results
    is_silent: bool = False
    reply: str = ""  # what the operator is to get
    has_only_recorded: bool = True  # since the model wrote that


def _is_silence(text: str, given: Given) -> bool:
    """With several causes, the word may be meant for only one of them."""
    causes = sum(not message.quiet for message in given.messages)
    return not given.has_operators_word and replies.has_no_news(text, may_remark=causes == 1)


def _fold_ending(ending: Ending, entry: e.Entry, given: Given) -> None:
    match entry:
        case e.Reply() if replies.why_unfit(entry):
            ending.is_due = False
        case e.Reply(calls=[]) if _is_silence(entry.text, given):
            has_reported = ending.has_only_recorded and not replies.only_announces(ending.reply)
            ending.reply = ending.reply if has_reported else ""
            ending.is_due, ending.is_silent = True, not ending.reply
        case e.Reply(calls=[]):
            ending.is_due = True
            ending.reply = replies.with_closing(ending.reply, entry.text, only_recorded_since=ending.has_only_recorded)
        case e.Reply(text=text):
            ending.is_due = False
            if text:
                ending.reply, ending.has_only_recorded = text, True
        case e.ToolResult(name="CompleteWorkItem", result={"error": _}):
            ending.reply = ""  # it spoke of a completion that has not happened
        case e.ToolResult() if "error" in entry.result or entry.name not in replies.RECORDING_TOOLS:
            ending.has_only_recorded = False
        case e.Yielded():
            ending.is_due, ending.is_silent = True, entry.silent


class Setbacks(Part):
    paused: e.Paused | None = None
    failures: int = 0  # in a row
    has_alerted: bool = False  # whether the operator has been told of those
    unfit_replies: int = 0  # in a row, from one model
    crashes: int = 0  # in a row
    last_crash: int = 0  # the `seq` at which the turn was resumed after it


def _fold_setbacks(setbacks: Setbacks, entry: e.Entry, step: Step) -> None:
    match entry:
        case e.Reply():
            setbacks.failures, setbacks.has_alerted = 0, False
            setbacks.unfit_replies = setbacks.unfit_replies + 1 if replies.why_unfit(entry) else 0
        case e.Compacted():
            setbacks.failures = 0
        case e.ModelFailed():
            setbacks.unfit_replies = 0
        case e.ToolResult() if not step.calls and step.seq > setbacks.last_crash:  # a whole step without a crash
            setbacks.crashes = 0
        case e.Paused():
            setbacks.paused = entry
            if entry.retry_at:
                setbacks.failures += 1
        case e.Parked():
            setbacks.paused, setbacks.has_alerted = e.Paused(), True
            setbacks.failures += 1
        case e.Stopped():
            setbacks.paused = e.Paused()
        case e.Started(on_trial=False):
            setbacks.paused, setbacks.has_alerted = e.Paused(), False
            setbacks.failures = setbacks.unfit_replies = setbacks.crashes = 0
        case e.Resumed():
            setbacks.paused = None
            if entry.crashed:
                setbacks.crashes += 1
                setbacks.last_crash = entry.seq


class Turn(Part):
    id: int  # the `seq` at which it began
    work_item: str = ""  # the one that it began on
    job: Job | None = None
    ended_item: str = ""  # the last that ended while it was current
    has_acted: bool = False  # whether any reply has been fit to act on
    has_progressed: bool = False
    engine: str = ""  # the task that runs a command engine
    given: Given = field(default_factory=Given)
    step: Step = field(default_factory=Step)
    ending: Ending = field(default_factory=Ending)
    setbacks: Setbacks = field(default_factory=Setbacks)

    @property
    def state(self) -> State:
        if self.setbacks.paused:
            return "paused"
        if self.step.calls:
            return "calling"
        return "ending" if self.ending.is_due else "asking"

    @property
    def retry_at(self) -> datetime | None:
        return self.setbacks.paused.retry_at if self.setbacks.paused else None


def fold(turn: Turn, entry: e.Entry, pending: list[e.Message], history: list[e.History], current: str) -> None:
    """`pending`, `history` and the `current` item are as they stood before the entry."""
    _fold_given(turn.given, entry, pending)
    _fold_step(turn.step, entry)
    _fold_ending(turn.ending, entry, turn.given)
    _fold_setbacks(turn.setbacks, entry, turn.step)
    match entry:
        case e.Delivered():
            turn.has_progressed |= turn.given.has_operators_word
        case e.Reply() if not replies.why_unfit(entry):
            turn.has_acted = True
        case e.Claimed():
            turn.has_progressed = True
        case e.Compacted():
            _put_back_unseen(turn, pending, dropped=history[: replaced_by(entry, history)])
        case e.Changed(kind="work_item") | e.Seen(kind="work_item"):
            if entry.id == turn.work_item:
                turn.has_progressed = True
            if entry.values is None and entry.id == current:
                turn.ended_item = entry.id
        case e.Renamed(kind="work_item"):
            rename_owner([turn], entry)
        case e.TaskStarted(role="engine"):
            turn.engine = entry.id
        case e.TaskEnded() | e.TaskStopping() if entry.id == turn.engine:
            turn.engine = ""


def _put_back_unseen(turn: Turn, pending: list[e.Message], dropped: list[e.History]) -> None:
    """Messages that no reply has followed were never read: their request overflowed."""
    deliveries = (entry for entry in dropped if isinstance(entry, e.Delivered) and entry.seq > turn.step.seq)
    unseen = {name for entry in deliveries for name in entry.messages}
    pending[:0] = [message for message in turn.given.messages if message.id in unseen]
    turn.given.messages = [message for message in turn.given.messages if message.id not in unseen]
