"""Entries about tasks."""

from datetime import datetime
from typing import Literal, NamedTuple

from msgspec import Struct

from holon.core.entries.base import Base
from holon.core.roles import RoleName

TaskStatus = Literal["running", "completed", "failed", "cancelled", "interrupted"]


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
