"""Running hooks. Each run has a keeper, so none holds up the agent; `core/ledger/hooks.py` says what runs when."""

import os
from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path

import msgspec
from msgspec.structs import replace

from holon.core import entries as e
from holon.core.ledger.hooks import RETRIES, Queue
from holon.core.letters import Letter
from holon.core.names import new_id
from holon.core.records import Values
from holon.core.text import one_line, with_detail
from holon.home.layout import Agent
from holon.home.store import Change, View
from holon.tasks import output
from holon.tasks.control import TaskState
from holon.work import tasks

LONGEST_RETRY = timedelta(seconds=RETRIES[-1])


def path_of(agent: Agent, hook: str) -> Path:
    owner, _, name = hook.partition("/")
    return (agent.hooks if owner == "agent" else agent.home.hooks) / name


def owe(change: Change, letter: Letter, but_for: str = "") -> None:
    for owed in (e.HookOwed(owner="agent", letter=letter), e.HookOwed(owner="home", letter=letter)):
        path = path_of(change.agent, owed.hook)
        if owed.hook != but_for and path.is_file() and os.access(path, os.X_OK):
            change.record(owed)


def see_to(change: Change) -> None:
    for spec, state in tasks.collect_ended(change, "hook"):
        _conclude(change, spec, state)
    for hook, queue in list(change.ledger.owed_to_hooks.items()):
        if queue.task and queue.task not in change.ledger.tasks:  # it was stopped
            change.record(e.HookEnded(hook=hook, failure="it was stopped", was_interrupted=True))
        if (due := _due_at(change, queue)) and due <= change.now:
            _start(change, hook, queue.next_batch())


def next_try(view: View) -> datetime | None:
    return min(filter(None, (_due_at(view, queue) for queue in view.ledger.owed_to_hooks.values())), default=None)


def has_next_in_line(view: View) -> bool:
    """Whether a letter waits only for the run before it to end."""
    return any(queue.task and len(queue.letters) > len(queue.running) for queue in view.ledger.owed_to_hooks.values())


def _due_at(view: View, queue: Queue) -> datetime | None:
    if queue.task:
        return None
    is_clock_set_back = queue.retry_at is not None and queue.retry_at > view.now + LONGEST_RETRY
    return view.now if queue.retry_at is None or is_clock_set_back else queue.retry_at


def _start(change: Change, hook: str, letters: Sequence[Letter]) -> None:
    path = path_of(change.agent, hook)
    if not os.path.lexists(path):
        change.record(e.HookGone(hook=hook))
        return
    spec = e.TaskStarted(
        id=new_id("hook"),
        role="hook",
        summary=str(path),
        argv=[str(path)],
        workdir=str(change.agent.path),
        output_bytes=change.settings.limit("task_output_bytes"),
        timeout_ms=change.settings.limit("hook_seconds") * 1000,
        stdin=msgspec.json.encode(_payload(letters[0]) if len(letters) == 1 else _digest(letters)).decode() + "\n",
    )
    change.record(e.HookStarted(hook=hook, task=spec.id, letters=[letter.seq for letter in letters]))
    tasks.start(change, spec)


def _conclude(change: Change, spec: e.TaskStarted, state: TaskState) -> None:
    was_interrupted, failure = state.status == "interrupted", ""
    if state.status != "completed":
        failure = "it was interrupted" if was_interrupted else str(state)
        failure = with_detail(failure, output.last_line(change.agent.tasks / spec.id))
    hook, queue = next((pair for pair in change.ledger.owed_to_hooks.items() if pair[1].task == spec.id), ("", None))
    if failure and not was_interrupted and not (queue and queue.failed_rounds):
        change.record(e.HookFailed(path=spec.summary, detail=failure))
    if queue:
        given_up = queue.hopeless(change.now) if failure else []
        change.record(e.HookEnded(hook=hook, failure=failure, was_interrupted=was_interrupted, given_up=given_up))
    elif was_interrupted:  # an earlier Holon started it, and kept no queue
        tasks.start(change, replace(spec, id=new_id("hook"), more=False))


def _payload(letter: Letter) -> Values:
    return {
        "id": letter.id,
        "event": letter.event,
        "agent": letter.agent,
        "work_item_id": letter.work_item or None,
        "approval_id": letter.approval or None,
        "text": letter.text,
        "outcome": letter.outcome,
        "verified": letter.verified,
        "followed": letter.followed,
    }


def _digest(letters: Sequence[Letter]) -> Values:
    lines = [f"{len(letters)} events have piled up:", *(f"- {one_line(letter.text, 200)}" for letter in letters)]
    whole = Letter(agent=letters[0].agent, seq=0, at=letters[0].at, event=letters[0].event, kind="reply", text="")
    return _payload(whole) | {
        "id": f"{letters[0].id}-to-{letters[-1].seq}",
        "text": "\n".join(lines),
        "digest": [_payload(letter) for letter in letters],
    }
