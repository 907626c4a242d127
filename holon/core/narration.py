"""The journal in words: one account of an entry serves `tail`, `transcript` and the daemon's log."""

import json
from typing import Any

from holon.core import entries as e
from holon.core.callback_tokens import hidden
from holon.core.questions import asked_in
from holon.core.replies import why_unfit
from holon.core.roles import ROLES
from holon.core.text import with_detail
from holon.core.times import to_the_second

_ADJUSTED: dict[e.Adjustment, str] = {
    "no_reasoning": "with no request for reasoning",
    "thinking_budget": "with a budget for thinking",
    "adaptive_thinking": "with adaptive thinking",
    "completion_tokens": "with max_completion_tokens",
    "no_cache_hints": "without hints for the cache",
    "signature_placeholder": "with a placeholder for each missing signature",
    "reasoning_placeholder": "with a placeholder for missing reasoning",
    "strict_turns": "with short call ids and strict turns",
    "drop_reasoning": "without earlier reasoning",
    "as_text": "with earlier steps as plain text",
    "in_brief": "with one line for each earlier step",
}


def narrate(entry: e.Entry) -> tuple[str, str] | None:
    """Who or what it concerns, and what happened. None for bookkeeping."""
    account = _conversation(entry) or _work(entry) or _models(entry) or _agent(entry)
    return (account[0], hidden(account[1])) if account else None


def is_conversation(entry: e.Entry) -> bool:
    troubles = e.Parked | e.Declined | e.HistoryReset
    return isinstance(entry, e.Message | e.Reply | e.ToolResult | e.TurnEnded | e.Briefed | e.Ordered | troubles)


def _conversation(entry: e.Entry) -> tuple[str, str] | None:
    match entry:
        case e.Message():
            answering = f"(answering: {entry.question}) " if entry.question else ""
            enclosed = "".join(f"\n(with {file.name}, kept as {file.path})" for file in entry.files)
            return entry.origin, answering + entry.text + enclosed
        case e.Reply():
            calls = [f"{call.name} {_json(call.arguments)}" for call in entry.calls]
            cut_off = [f"({why_unfit(entry).removeprefix('was ')})"] if entry.cut_off else []
            return "model", "\n".join(filter(None, [entry.text, *calls, *cut_off])) or "(nothing)"
        case e.ToolResult():
            return "result", f"{entry.name} {_json(entry.result)}"
        case e.TurnStarted():
            return "turn", f"started on {entry.work_item}" if entry.work_item else "started"
        case e.TurnEnded(aborted=True):
            return "turn", "aborted"
        case e.TurnEnded():
            return ("reply", entry.reply) if entry.reply else ("turn", "ended")
    return None


def _work(entry: e.Entry) -> tuple[str, str] | None:
    if asked := asked_in(entry):
        subject = f"{asked.approval} awaits approval" if asked.approval else asked.work_item
        return "question", f"{subject}: {asked.text}"
    match entry:
        case e.Created():
            return entry.kind.replace("_", "-"), f"{entry.id} created"
        case e.Changed():
            account = (
                f"{key} cleared" if value is None else f"{key} = {_json(value)}" for key, value in entry.values.items()
            )
            return entry.kind.replace("_", "-"), f"{entry.id}: {', '.join(account)}"
        case e.Briefed():
            return "brief", f"{entry.work_item} {entry.outcome}.\n{entry.text[entry.text.index('## What') :].rstrip()}"
        case e.Claimed():
            return "check", f"{entry.work_item} is completed if this passes: {entry.command}"
        case e.ClaimLapsed():
            return "check", f"{entry.work_item} stays open, as {entry.reason}"
        case e.Checked():
            return "check", f"{entry.work_item}: {entry.run.command} {entry.run.result}"
        case e.Judged() if entry.misfit:
            return "schema", f"the reply {entry.misfit}"
        case e.JobEnded() if entry.failure:
            return "schema", entry.failure
        case e.Checkpoint() if entry.trouble and entry.by:
            return "checkpoint", f"none, as {entry.trouble}"
        case e.Ordered() | e.OrdersAppeared():
            return "remembered", str(entry)
        case e.Approved():
            return "task", f"{entry.id} approved"
        case e.HookFailed():
            return "hook", f"{entry.path} {entry.detail}"
        case e.TaskStarted() if ROLES[entry.role].is_the_agents:
            return "task", f"{entry.id} started: {entry.command}"
        case e.FiringEnded():
            return "timer", with_detail(f"{entry.timer} {entry.outcome}", entry.detail)
        case e.CallbackCreated():
            return "callback", f"{entry.id} created"
        case e.CallbackReceived(filtered=True):
            return "callback", f"{entry.id}: a call was filtered out by its event"
        case e.CallbackChecked(outcome="filtered"):
            return "callback", f"{entry.id}: a call was filtered out by its check"
        case e.CallbackChecked(outcome="failed"):
            return "callback", f"{entry.id}: {entry.detail}"
        case e.CallbackRefused():
            return "callback", f"{entry.id}: a call was refused, as {entry.cause}"
        case e.CallbackEnded():
            return "callback", f"{entry.id} {entry.status}"
        case e.AgentWaits() if entry.wait:
            return "wait", str(entry.wait)
    return None


def _models(entry: e.Entry) -> tuple[str, str] | None:
    match entry:
        case e.Compacted(was_stale=True):
            return "context", "thinned out, as it had grown stale"
        case e.Compacted():
            return "context", "compacted" if entry.usage else "compacted without a model"
        case e.Overflowed():
            return "context", f"too long for {entry.model}; shrinking it"
        case e.ImagesRefused():
            return "context", f"{entry.reason}; asking again with a note in place of each image"
        case e.ModelFailed():
            return "fallback", f"{entry.reason}; passed over until {to_the_second(entry.until)}"
        case e.Rejected():
            return "context", f"{entry.reason}; asking again {_ADJUSTED[entry.adjustment]}"
        case e.Declined():
            return "declined", entry.reason
        case e.HistoryReset():
            return "context", "reset by the operator"
        case e.NearLimit():
            return "warning", entry.text
    return None


def _agent(entry: e.Entry) -> tuple[str, str] | None:
    match entry:
        case e.Paused() if entry.retry_at:
            return "turn", f"paused: {entry.reason}; retrying at {to_the_second(entry.retry_at)}"
        case e.Paused():
            return "turn", f"paused: {entry.reason}"
        case e.Resumed(crashed=True):
            return "turn", "resumed after a crash"
        case e.Parked(again=False):
            return "parked", str(entry)
        case e.Lost():
            return "journal", str(entry)
        case e.Damaged():
            return "problem", entry.text
        case e.Relocated():
            return "agent", str(entry)
        case e.Stopped():
            return "agent", "stopped"
        case e.Started(on_trial=False):
            return "agent", "started"
        case e.ServerFailed():
            return "mcp", f"{entry.server} {entry.cause}"
        case e.ClockCorrected():
            return "clock", str(entry)
        case e.ServerRecovered():
            return "mcp", f"{entry.server} works again"
        case e.Troubled(cause=""):
            return entry.topic, f"{entry.subject} works again"
        case e.Troubled(topic="channel"):
            return "problem", f"channel {entry.subject} keeps failing: {entry.cause}"
        case e.Problems() if entry.problems:
            return "problem", "\n".join(entry.problems)
        case e.Problems():
            return "agent", "its files are in order again"
    return None


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
