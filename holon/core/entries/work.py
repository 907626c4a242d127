"""Entries about WorkItems and timers, their proof and their checkpoints."""

from typing import Literal

from holon.core.briefs import Account, CheckRun
from holon.core.differences import Printed
from holon.core.entries.base import Base
from holon.core.items import Outcome
from holon.core.jobs import Job
from holon.core.records import Values

Kind = Literal["work_item", "timer"]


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


class TimersRemoved(Base, kw_only=True):
    """Retention has taken the files of these finished timers."""

    timers: list[str]


class WaitTried(Base, kw_only=True):
    """The command of a wait has not succeeded yet."""

    key: str
    detail: str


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
    gaps: list[int] = []  # each stays as a mark that its item has lost its earliest changes
