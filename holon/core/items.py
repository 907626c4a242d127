"""WorkItems, and the rule that says which of them may run."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any, Literal, NamedTuple

from holon.core.checks import Check, Setter, cannot_be_run, in_force, require_command
from holon.core.errors import InvalidError
from holon.core.records import Record, spellings
from holon.core.text import one_line

Wake = Literal["task_result", "operator_input", "external", "timer"]
Outcome = Literal["completed", "failed", "cancelled"]
State = Literal["open", "completed", "failed", "cancelled"]
PlanStatus = Literal["draft", "ready", "needs_input"]
ReadinessStatus = Literal["runnable", "waiting", "waiting_on_you", "finished"]

BEING_CHECKED = "it is completed if its check passes"


class Step(Record, frozen=True, kw_only=True):
    other_spellings = spellings({'to tick a step, write state = "completed"': "done completed checked status"})
    needless = "done=false completed=false checked=false status=pending"

    text: str
    state: Literal["pending", "in_progress", "completed"] = "pending"

    @classmethod
    def from_bare_value(cls, value: Any) -> Any:
        return {"text": value}


class Wait(Record, frozen=True, kw_only=True):
    other_spellings = spellings(
        {
            "did you mean 'recheck_at'?": "timeout deadline at",
            "did you mean 'every'?": "interval every_ms",
            "did you mean 'resource'?": "task task_id timer timer_id",
            "did you mean 'until'?": "command cmd check",
        }
    )

    wake: Wake
    resource: str = ""
    reason: str = ""
    recheck_at: datetime | None = None
    callback: str = ""  # for an external wait that counts on one, and is over if the item has none left
    until: str = ""  # for an external wait, a command that is tried until it succeeds
    every: timedelta | None = None
    since: datetime | None = None  # tells it from an earlier wait for the same command

    def __post_init__(self) -> None:
        if self.until and self.wake != "external":
            raise InvalidError('until is for an outside event; give wake = "external" with it', "wait.until")
        if cannot_be_run(self.until):
            raise InvalidError("until is not a command; give one, or leave it out", "wait.until")

    def __str__(self) -> str:
        what = {"task_result": "task", "operator_input": "an answer", "external": "an outside event"}
        subject = f"{what.get(self.wake, self.wake)} {self.resource}".strip()
        if self.until:
            subject = f"`{one_line(self.until)}` to succeed"
        return f"{subject}: {one_line(self.reason)}" if self.reason else subject


class WorkItem(Record, frozen=True, kw_only=True):
    other_spellings = spellings(
        {
            "did you mean 'todo_list'?": "todo todos steps tasks subtasks checklist",
            "did you mean 'depends_on'?": "depends deps dependencies requires needs after wait_for",
            "did you mean 'done_when'?": "acceptance acceptance_criteria success_criteria definition_of_done",
            "did you mean 'verify'?": "check test",
            "did you mean 'answer'?": "reply response",
            "did you mean 'priority'?": "prio",
            "did you mean 'workspace'?": "cwd workdir working_directory",
            'to end the item, write state = "completed" or "cancelled"': "done completed cancelled canceled closed",
            "did you mean 'state'?": "status",
            'to hold the item, write blocked_by = "the reason"': "enabled disabled paused hold on_hold blocked",
            "the agent is not shown it; put the text in objective or plan": "prompt instructions",
            "a WorkItem runs at once, and once; for a schedule, write a timer with an objective": "at run_at start_at "
            "not_before every cron on_calendar schedule repeat",
            "a WorkItem has no model of its own; set it in agent.toml, or in a timer": "model",
            "an item belongs to the agent in whose folder it lies; move the file, or remove the key": "agent",
            "Holon does not merge YAML keys; write them out": "<<",
        }
    )
    needless = (
        "status=open done=false completed=false cancelled=false canceled=false closed=false "
        "enabled=true disabled=false paused=false hold=false on_hold=false blocked=false"
    )

    objective: str
    state: State = "open"
    plan_status: PlanStatus = "draft"
    done_when: str = ""
    verify: str = ""
    verify_set_by: Setter = "operator"
    priority: int = 50
    workspace: str = ""
    depends_on: list[str] = []
    plan: str = ""
    todo_list: list[Step] = []
    blocked_by: str = ""
    question: str = ""
    answer: str = ""
    wait: Wait | None = None

    def __post_init__(self) -> None:
        if not self.objective.strip():
            raise InvalidError("objective is empty; say what is to be done", "objective")
        require_command(self.verify)

    @property
    def purpose(self) -> str:
        return self.objective

    @property
    def is_open(self) -> bool:
        return self.state == "open"

    @property
    def asks(self) -> bool:
        return self.is_open and (self.plan_status == "needs_input" or self.waits_for("operator_input"))

    def check(self, agents_default: str) -> Check | None:
        return in_force(Check(self.verify, self.verify_set_by), agents_default)

    def waits_for(self, wake: Wake) -> bool:
        return self.wait is not None and self.wait.wake == wake


class Readiness(NamedTuple):
    status: ReadinessStatus
    reason: str = ""
    behind: Sequence[str] = ()  # the items that must end first


RUNNABLE = Readiness("runnable")


def in_order(items: Mapping[str, WorkItem]) -> list[str]:
    return sorted(sorted(items), key=lambda name: items[name].priority)


def readiness(name: str, items: Mapping[str, WorkItem]) -> Readiness:
    item = items[name]
    if not item.is_open:
        return Readiness("finished")
    if item.asks:
        return Readiness("waiting_on_you", question_of(item))
    if item.blocked_by.strip():
        return Readiness("waiting_on_you", f"blocked by: {item.blocked_by}")
    if item.depends_on and (dead_end := _dead_end(name, items)):
        return Readiness("waiting_on_you", dead_end)
    if item.wait:
        return Readiness("waiting", str(item.wait))
    if item.depends_on and (unfinished := [other for other in item.depends_on if items[other].is_open]):
        return Readiness("waiting", "depends on " + ", ".join(unfinished), unfinished)
    return RUNNABLE


def question_of(item: WorkItem) -> str:
    return item.question or (item.wait and item.wait.reason) or "How should I go on?"


def backlog(
    items: Mapping[str, WorkItem], started: Collection[str], max_active: int, claimed: Collection[str] = ()
) -> dict[str, Readiness]:
    """The readiness of every open item, in working order. With `max_active` started, new ones are held back."""
    open_items = {name: item for name, item in items.items() if item.is_open}
    active = [name for name, item in open_items.items() if name in started or item.wait]
    # Holding back what an active item depends on would leave both waiting for ever.
    exempt = set(active).union(*(_dependencies(name, items) for name in active))
    is_full = 0 < max_active <= len(active)
    held = Readiness("waiting", f"held back by max_active_items until {', '.join(active)} ends", active)
    found = {}
    for name in in_order(open_items):
        own = readiness(name, items)
        if name in claimed and own.status != "waiting_on_you":
            own = Readiness("waiting", BEING_CHECKED)
        found[name] = held if is_full and own.status == "runnable" and name not in exempt else own
    return found


def _dependencies(name: str, items: Mapping[str, WorkItem]) -> dict[str, str]:
    """All that `name` depends on through open items, each with the item that led to it."""
    reached_from: dict[str, str] = {}
    frontier = [name]
    while frontier:
        current = frontier.pop()
        for other in items[current].depends_on:
            if other not in reached_from:
                reached_from[other] = current
                if other in items and items[other].is_open:
                    frontier.append(other)
    return reached_from


def _dead_end(name: str, items: Mapping[str, WorkItem]) -> str | None:
    """Why the item's dependencies can never complete without the operator."""
    for other in items[name].depends_on:
        if other not in items:
            return f"depends on {other}, which is missing or unreadable"
        if items[other].state in ("failed", "cancelled"):
            return f"depends on {other}, which ended as {items[other].state}"
    cycle = cycle_through(name, items)
    return "depends on itself: " + " -> ".join(cycle) if cycle else None


def cycle_through(name: str, items: Mapping[str, WorkItem]) -> list[str]:
    reached_from = _dependencies(name, items)
    if name not in reached_from:
        return []
    cycle = [name, reached_from[name]]
    while cycle[-1] != name:
        cycle.append(reached_from[cycle[-1]])
    return cycle[::-1]
