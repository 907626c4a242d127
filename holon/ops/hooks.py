"""Hooks. Each run is journalled with its event and has a keeper, so none is lost and none holds up the agent."""

import os

import msgspec
from msgspec.structs import replace

from holon.core import entries as e
from holon.core.names import new_id
from holon.core.text import one_line
from holon.core.tokens import hidden
from holon.home.store import Change
from holon.ops import tasks
from holon.tasks import output
from holon.tasks.control import Keeper

EVENTS = ("brief", "question", "reply", "failure")


def dispatch(change: Change) -> None:
    """For the events in this change."""
    for entry in list(change.entries):
        if not (event := _event(change, entry)):
            continue
        kind, work_item, approval, text = event
        payload = {
            "id": f"{change.agent.name}-{entry.seq}",
            "event": kind,
            "agent": change.agent.name,
            "work_item_id": work_item or None,
            "approval_id": approval or None,
            "text": hidden(text),
        }
        for path in (change.agent.hooks / f"on-{kind}", change.agent.home.hooks / f"on-{kind}"):
            if path.is_file() and os.access(path, os.X_OK):
                spec = e.TaskStarted(
                    id=new_id("hook"),
                    role="hook",
                    summary=str(path),
                    argv=[str(path)],
                    workdir=str(change.agent.path),
                    output_bytes=change.settings.limit("task_output_bytes"),
                    timeout_ms=change.settings.limit("hook_seconds") * 1000,
                    stdin=msgspec.json.encode(payload).decode() + "\n",
                )
                tasks.start(change, spec)


def conclude(change: Change) -> None:
    for task in list(change.ledger.tasks.values()):
        if task.spec.role != "hook" or task.stopping or (standing := tasks.collect(change, task.spec.id)).is_running:
            continue
        keeper = Keeper(change.agent, task.spec.id)
        change.afterwards.append(keeper.discard)
        if standing.status == "interrupted":
            tasks.start(change, replace(task.spec, id=new_id("hook"), more=False))
        elif standing.status != "completed":
            last_words = one_line(output.excerpt(keeper.folder, 2000).strip().rpartition("\n")[2])
            change.record(
                e.HookFailed(path=task.spec.summary, detail=f"{standing}" + (last_words and f": {last_words}"))
            )


def _event(change: Change, entry: e.Entry) -> tuple[str, str, str, str] | None:
    """Its kind, WorkItem, approval and text."""
    match entry:
        case e.Briefed():
            return "brief", entry.work_item, "", entry.text
        case e.Changed(values={"answer": ""}) if (item := change.items.records.get(entry.id)) and item.asks:
            return "question", entry.id, "", item.question
        case e.TaskStarted(needs_approval=True):
            return "question", entry.work_item, entry.id, f"May I run this?\n{entry.argv[-1]}"
        case e.TurnEnded(silent=False) if entry.reply:
            return "reply", change.ledger.current, "", entry.reply
        case e.Parked(again=False):
            return "failure", change.ledger.current, "", str(entry)
        case e.FiringEnded(outcome="failed", again=False):
            return "failure", "", "", f"timer {entry.timer}: {entry.detail}"
    return None
