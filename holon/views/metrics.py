"""The home in Prometheus's text format."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple, get_args

from holon.core.errors import HolonError
from holon.core.notices import NoticeKind
from holon.core.status import AgentState
from holon.core.text import storable
from holon.home.layout import Home
from holon.views import channels, fleet
from holon.views.status import AgentStatus

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_GAUGES = {
    "driver_up": "Whether something wakes the agents.",
    "tokens_today": "Tokens spent today (UTC), with those of deleted agents and ephemeral jobs.",
    "cost_today": "What those have cost.",
    "agent_state": "1 for the state that the agent is in, and 0 for the others.",
    "agent_notices": "Notices that have not been dismissed.",
    "agent_oldest_notice_timestamp_seconds": "When the oldest of a kind was raised.",
    "agent_open_work_items": "WorkItems that have not ended.",
    "agent_running_tasks": "Tasks that are running.",
    "agent_unread_messages": "Messages that await a turn.",
    "agent_tokens_today": "Tokens that the agent has spent today (UTC).",
    "agent_cost_today": "What those have cost.",
    "agent_last_active_timestamp_seconds": "When it last had a message or a turn.",
    "agent_next_wake_timestamp_seconds": "When it is next due to wake.",
    "timer_last_fired_timestamp_seconds": "When an active timer last fired.",
    "timer_next_fire_timestamp_seconds": "When it fires next.",
    "timer_failing": "Whether its last firing has failed.",
    "channel_owed_letters": "Letters in a channel's outbox.",
    "channel_failing": "Whether its last try has failed.",
}
_STATES = [state for part in get_args(AgentState) for state in get_args(part)]


class _Sample(NamedTuple):
    name: str
    value: float | datetime | None
    labels: dict[str, str] = {}


def exposition(home: Home, *, has_driver: bool) -> str:
    spent = fleet.spent_today(home)
    samples = [
        _Sample("driver_up", has_driver),
        _Sample("tokens_today", spent.tokens),
        _Sample("cost_today", spent.cost),
    ]
    samples += [sample for agent in fleet.statuses(home) for sample in _of_agent(agent)]
    with suppress(HolonError):  # which is among the notices
        for channel in channels.all_channels(home):
            samples.append(_Sample("channel_owed_letters", channel.owed, {"channel": channel.id}))
            samples.append(_Sample("channel_failing", bool(channel.failure), {"channel": channel.id}))
    lines = []
    for name, meaning in _GAUGES.items():
        if values := [_line(sample) for sample in samples if sample.name == name and sample.value is not None]:
            lines += [f"# HELP holon_{name} {meaning}", f"# TYPE holon_{name} gauge", *values]
    return "\n".join(lines)


def _of_agent(agent: AgentStatus) -> Iterator[_Sample]:
    def sample(name: str, value: float | datetime | None, **labels: str) -> _Sample:
        return _Sample(name, value, {"agent": agent.id, **labels})

    yield from (sample("agent_state", agent.state == state, state=state) for state in _STATES)
    for kind in get_args(NoticeKind):
        times = [notice.since for notice in agent.notices if notice.kind == kind]
        yield sample("agent_notices", len(times), kind=kind)
        yield sample("agent_oldest_notice_timestamp_seconds", min(times, default=None), kind=kind)
    yield sample("agent_open_work_items", agent.open_work_items)
    yield sample("agent_running_tasks", sum(task.status == "running" for task in agent.tasks))
    yield sample("agent_unread_messages", agent.pending_messages)
    yield sample("agent_tokens_today", agent.tokens_today)
    yield sample("agent_cost_today", agent.cost_today)
    yield sample("agent_last_active_timestamp_seconds", agent.last_active_at)
    yield sample("agent_next_wake_timestamp_seconds", agent.next_wake_at)
    for timer in agent.timers:
        yield sample("timer_last_fired_timestamp_seconds", timer.last_fired_at, timer=timer.id)
        yield sample("timer_next_fire_timestamp_seconds", timer.next_fire_at, timer=timer.id)
        yield sample("timer_failing", timer.last_outcome == "failed", timer=timer.id)


def _line(sample: _Sample) -> str:
    assert sample.value is not None
    value = sample.value.timestamp() if isinstance(sample.value, datetime) else float(sample.value)
    labels = ",".join(f'{name}="{_escaped(text)}"' for name, text in sample.labels.items())
    return f"holon_{sample.name}{f'{{{labels}}}' if labels else ''} {round(value, 6):.15g}"


def _escaped(text: str) -> str:
    return storable(text).replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
