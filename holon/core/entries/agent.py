"""Entries about the agent as a whole: whether it may run, its set-up and its troubles."""

from datetime import datetime

from holon.core.entries.base import Base
from holon.core.items import Wait
from holon.core.jobs import Job
from holon.core.times import to_the_second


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
    by_file: bool = False  # which came from elsewhere, and holds the agent only while it is there


class StopMarked(Base, kw_only=True):
    """The agent's stop file is written, or removed."""

    is_stopped: bool


class Relocated(Base, kw_only=True):
    """The agent's directory has been renamed, or is a copy of another's."""

    old: str
    new: str
    paths: dict[str, str]  # each spelling of the old directory, with the new one's
    is_copy: bool = False
    tasks: list[str] = []  # of a copy: those that were unfinished, and stay the original's

    def __str__(self) -> str:
        if self.is_copy:
            return f"{self.new} is a copy of {self.old}, which keeps its own turn, messages, tasks and callbacks"
        return f"{self.old} has been renamed to {self.new}"


class Started(Base, kw_only=True):
    """The agent is neither stopped nor parked any longer."""

    on_trial: bool = False  # only time has passed, so its failures still count
    by_operator: bool = False  # which grants the turn and its item their allowance again


class ClockCorrected(Base, kw_only=True):
    """The clock has been set back by hours or more."""

    was: datetime  # the latest time that it had shown

    def __str__(self) -> str:
        return f"the clock has been set back from {to_the_second(self.was)} to {to_the_second(self.at)}"


class NearLimit(Base, kw_only=True):
    text: str


class AgentWaits(Base, kw_only=True):
    """The agent's own wait, when it has no current item; None releases it."""

    wait: Wait | None = None
    job: Job | None = None
    dropped: bool = False  # given up, so that no turn follows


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


class Applied(Base, kw_only=True):
    """Every earlier entry's effect on the files is on disk."""


class Lost(Base, kw_only=True):
    """`holon repair` has put this in the place of the entries from `first` to its own `seq`."""

    first: int

    def __str__(self) -> str:
        entries = f"entry {self.seq}" if self.first == self.seq else f"entries {self.first} to {self.seq}"
        return f"{entries} could not be repaired"


class Damaged(Base, kw_only=True):
    """A file in state/ could not be read, and the agent has gone on without it."""

    text: str
