"""An agent's line in `holon status`. A wake stores it, so that the command need not read the agent."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from holon.core.notices import Notice, health_of

HeldState = Literal["elsewhere", "stopped", "parked"]
AgentState = HeldState | Literal["broken", "working", "ready", "waiting_on_you", "sleeping", "idle"]


class Question(Struct, frozen=True):
    id: str  # of a WorkItem, or for an approval of a task
    kind: Literal["question", "approval", "blocked"]
    text: str


class Headline(Struct, kw_only=True):
    id: str
    state: AgentState
    detail: str = ""
    waiting_on_you: list[Question] = []
    open_work_items: int = 0
    next_wake_at: datetime | None = None
    tokens_today: int = 0
    cost_today: float = 0.0
    problems: list[str] = []
    warnings: list[str] = []
    notices: list[Notice] = []

    @property
    def needs_you(self) -> bool:
        return bool(self.waiting_on_you) or self.state == "parked" or health_of(self.notices) != "well"
