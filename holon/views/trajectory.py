"""An agent's history in the Agent Trajectory Interchange Format (ATIF), which harbor and its viewers read."""

import json
from collections.abc import Iterable
from datetime import datetime
from importlib.metadata import version
from typing import Literal

import msgspec
from msgspec import Struct

from holon.core import entries as e
from holon.core.callback_tokens import hidden
from holon.core.errors import NotFoundError
from holon.core.narration import narrate
from holon.core.records import Values
from holon.home.journal import Journal
from holon.home.layout import Agent

SCHEMA_VERSION = "ATIF-v1.7"

_Noteworthy = e.Checked | e.Briefed | e.Parked | e.Declined | e.HistoryReset


class ToolCall(Struct):
    tool_call_id: str
    function_name: str
    arguments: Values


class Result(Struct):
    source_call_id: str
    content: str


class Observation(Struct):
    results: list[Result]


class Metrics(Struct, omit_defaults=True):
    prompt_tokens: int
    completion_tokens: int
    cached_tokens: int
    cost_usd: float | None = None  # unknown for a model with no price


class Step(Struct, omit_defaults=True, kw_only=True):
    step_id: int = 0
    timestamp: datetime
    source: Literal["user", "agent", "system"]
    message: str
    model_name: str | None = None
    tool_calls: list[ToolCall] | None = None
    observation: Observation | None = None
    metrics: Metrics | None = None
    extra: Values | None = None


def trajectory(agent: Agent, limit: int | None) -> Values:
    """With a limit, the latest steps and their totals. Callback tokens are hidden."""
    steps = steps_of(Journal(agent.journal).read())
    if limit is not None:
        steps = steps[max(len(steps) - limit, 0) :]
    if not steps:
        remedy = "give --limit 1 or more" if limit == 0 else f"{agent.name} has had no turn yet"
        raise NotFoundError(f"a trajectory needs at least one step; {remedy}")
    for number, step in enumerate(steps, 1):
        step.step_id = number
    models = [step.model_name for step in steps if step.model_name]
    program = {"name": "holon", "version": version("holon-home")} | ({"model_name": models[-1]} if models else {})
    whole = {"schema_version": SCHEMA_VERSION, "agent": program, "steps": steps, "final_metrics": totals_of(steps)}
    plain: Values = msgspec.to_builtins(whole)
    return hidden(plain)


def steps_of(entries: Iterable[e.Entry]) -> list[Step]:
    """A message stands where the agent was given it, which can be later than where it arrived."""
    steps: list[Step] = []
    undelivered: dict[str, e.Message] = {}
    reply: Step | None = None  # the model's latest in this turn
    for entry in entries:
        match entry:
            case e.Message():
                undelivered[entry.id] = entry
            case e.Delivered():
                messages = [undelivered.pop(name) for name in entry.messages if name in undelivered]
                if entry.text or messages:
                    steps.append(_delivery(entry, messages))
            case e.TurnStarted():
                reply = None
            case e.Reply():
                steps.append(reply := _reply(entry))
            case e.ToolResult() if reply and any(call.tool_call_id == entry.call for call in reply.tool_calls or ()):
                reply.observation = reply.observation or Observation([])
                reply.observation.results.append(Result(entry.call, json.dumps(entry.result, ensure_ascii=False)))
            case e.TurnEnded() if entry.reply and not reply:  # a program has taken the turn
                steps.append(Step(timestamp=entry.at, source="agent", message=entry.reply))
            case e.Compacted():
                steps.append(_event(entry, "compacted", entry.text, entry.usage))
            case e.Unanswered():
                steps.append(_event(entry, "unanswered", f"A request to {entry.model} brought no reply.", entry.usage))
            case _ if isinstance(entry, _Noteworthy) and (account := narrate(entry)):
                steps.append(_event(entry, *account))
    return steps


def _delivery(entry: e.Delivered, messages: list[e.Message]) -> Step:
    return Step(
        timestamp=entry.at,
        source="user" if any(message.trust == "operator" for message in messages) else "system",
        message=entry.text or "\n\n".join(message.text for message in messages),
        extra={"origins": [message.origin for message in messages]},
    )


def _reply(entry: e.Reply) -> Step:
    return Step(
        timestamp=entry.at,
        source="agent",
        message=entry.text,
        model_name=entry.model,
        tool_calls=[ToolCall(call.id, call.name, call.arguments) for call in entry.calls] or None,
        metrics=_metrics(entry.usage) if entry.usage else None,
    )


def _event(entry: e.Entry, kind: str, text: str, usage: e.Usage | None = None) -> Step:
    """ATIF lets only the agent's steps have metrics, so those of any other request stand in `extra`."""
    extra = {"event": kind} | ({"metrics": _metrics(usage)} if usage else {})
    return Step(timestamp=entry.at, source="system", message=text, extra=extra)


def _metrics(usage: e.Usage) -> Metrics:
    return Metrics(usage.input, usage.output, usage.cached, usage.cost or None)


def totals_of(steps: list[Step]) -> Values:
    requests = [metrics for step in steps if (metrics := step.metrics or (step.extra or {}).get("metrics"))]
    totals: Values = {
        "total_prompt_tokens": sum(one.prompt_tokens for one in requests),
        "total_completion_tokens": sum(one.completion_tokens for one in requests),
        "total_cached_tokens": sum(one.cached_tokens for one in requests),
        "total_steps": len(steps),
    }
    if cost := sum(one.cost_usd or 0 for one in requests):
        totals["total_cost_usd"] = round(cost, 6)
    return totals
