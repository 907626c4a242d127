"""Hooks. Each run is journalled with its event and has a keeper, so none is lost and none holds up the agent."""

import os
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from holon.core import entries as e
from holon.core.briefs import verified_in
from holon.core.callback_tokens import hidden
from holon.core.names import new_id
from holon.core.questions import asked_in, may_i
from holon.core.text import with_detail
from holon.home.store import Change
from holon.tasks import output
from holon.work import tasks

EVENTS = ("brief", "question", "reply", "failure")


class Event(NamedTuple):
    kind: str
    text: str
    work_item: str = ""
    approval: str = ""


def dispatch(change: Change) -> None:
    """For the events in this change."""
    for entry in list(change.entries):
        if not (event := _event(change, entry)):
            continue
        payload = {
            "id": f"{change.agent.name}-{entry.seq}",
            "event": event.kind,
            "agent": change.agent.name,
            "work_item_id": event.work_item or None,
            "approval_id": event.approval or None,
            "text": hidden(event.text),
            "outcome": entry.outcome if isinstance(entry, e.Briefed) else None,
            "verified": verified_in(entry.text) if isinstance(entry, e.Briefed) else None,
        }
        for path in (change.agent.hooks / f"on-{event.kind}", change.agent.home.hooks / f"on-{event.kind}"):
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
    for spec, state in tasks.collect_ended(change, "hook"):
        if state.status == "interrupted":
            tasks.start(change, replace(spec, id=new_id("hook"), more=False))
        elif state.status != "completed":
            detail = with_detail(str(state), output.last_line(change.agent.tasks / spec.id))
            change.record(e.HookFailed(path=spec.summary, detail=detail))


def _event(change: Change, entry: e.Entry) -> Event | None:
    if asked := asked_in(entry):
        if not (asked.approval or change.items.records[asked.work_item].asks):
            return None  # the same change has ended the item
        text = f"{may_i(entry)}?\n{asked.text}" if isinstance(entry, e.TaskStarted) else asked.text
        return Event("question", text, asked.work_item, asked.approval)
    match entry:
        case e.Briefed():
            return Event("brief", entry.text, entry.work_item)
        case e.TurnEnded(silent=False) if entry.reply:
            return Event("reply", entry.reply, change.ledger.current)
        case e.Ordered():
            return Event("reply", f"Holon has saved a {entry}", change.ledger.current)
        case e.OrdersAppeared():
            return Event("reply", f"Holon has seen that {entry}", change.ledger.current)
        case e.Parked(again=False):
            return Event("failure", str(entry), change.ledger.current)
        case e.Declined(again=False):
            return Event("failure", entry.reason, change.ledger.current)
        case e.JobEnded() if entry.failure:
            return Event("failure", entry.failure)
        case e.NearLimit():
            return Event("failure", f"warning: {entry.text}", change.ledger.current)
        case e.FiringEnded(outcome="failed", again=False):
            return Event("failure", f"timer {entry.timer}: {entry.detail}")
        case e.CallbackChecked(outcome="failed", again=False):
            return Event("failure", f"callback {entry.id}: {entry.detail}")
    return None
