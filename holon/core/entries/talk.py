"""Entries about messages, and the turns and model requests that deal with them."""

from datetime import datetime
from typing import Any, Literal

from msgspec import Struct, convert, field

from holon.core.entries.base import Base
from holon.core.images import Enclosure, Image
from holon.core.jobs import Job
from holon.core.records import Values

Origin = Literal["operator", "edit", "agent", "external", "timer", "task", "callback", "runtime"]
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


class ReturnAddress(Struct, frozen=True, omit_defaults=True):
    """Where the operator has spoken from: a thread on a channel, or a process that shows the reply."""

    channel: str = ""
    thread: str = ""
    follower: int = 0  # a pid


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
    via: ReturnAddress | None = None

    @property
    def cause(self) -> str:
        return {"runtime": "work-item", "timer": f"timer {self.source}"}.get(self.origin, self.origin)

    @property
    def is_from_outside(self) -> bool:
        """Its sender has been told that it has arrived, and Holon could not make it again."""
        return self.origin in ("operator", "agent", "external", "callback")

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
    messages: list[str] = []  # from outside, that it was given; none comes again if the line of its delivery is lost


class Paused(Base, kw_only=True):
    """The runner left the turn open on purpose: for a retry, or because it was told to leave."""

    reason: str = ""
    retry_at: datetime | None = None


class Resumed(Base, kw_only=True):
    crashed: bool = False


class Remembered(Base, kw_only=True):
    """The result of something that must not be done again under the same key."""

    key: str
    value: Values = {}


class Picked(Base, kw_only=True):
    work_item: str
