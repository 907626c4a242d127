"""The agent's tasks, from their keepers' folders."""

import os
from contextlib import suppress
from datetime import datetime
from typing import Literal

from msgspec.structs import asdict

from holon.core.callback_tokens import hidden
from holon.core.entries import TaskStatus
from holon.core.roles import ROLES
from holon.home.layout import Agent
from holon.home.store import View
from holon.tasks import output
from holon.tasks.control import Keeper
from holon.views.base import Info
from holon.work import tasks


class TaskInfo(Info, kw_only=True):
    id: str
    summary: str
    cmd: str
    workdir: str
    work_item: str
    status: TaskStatus | Literal["awaiting_approval"]
    exit_status: int | None
    remark: str
    started_at: datetime
    ended_at: datetime | None
    output_bytes: int


class TaskWithOutput(TaskInfo, kw_only=True):
    output: str


def all_tasks(agent: Agent) -> list[TaskInfo]:
    """Oldest first."""
    specs = []
    for name in tasks.ids(agent):
        with suppress(FileNotFoundError):  # an engine's or a check's folder may go at any moment
            specs.append(Keeper(agent, name).spec())
    specs.sort(key=lambda spec: spec.seq)
    return [one_task(agent, spec.id) for spec in specs if ROLES[spec.role].is_the_agents]


def latest_tasks(view: View, start: int, count: int) -> tuple[list[TaskInfo], bool]:
    """One page of them, the unfinished first and then the newest, and whether more follow. The rest are not read."""
    agent, unfinished, started_at = view.agent, unfinished_ids(view), {}
    folder = agent.text_path(Agent.tasks)
    for name in tasks.ids(agent):
        with suppress(FileNotFoundError):
            started_at[name] = os.stat(f"{folder}/{name}/spec.json").st_mtime_ns
    found: list[str] = []
    for name in sorted(started_at, key=lambda name: (name in unfinished, started_at[name]), reverse=True):
        with suppress(FileNotFoundError):
            if ROLES[Keeper(agent, name).spec().role].is_the_agents:
                found.append(name)
        if len(found) > start + count:
            break
    return [one_task(agent, name) for name in found[start : start + count]], len(found) > start + count


def with_last_output(view: View, wanted: str, most_bytes: int) -> TaskWithOutput:
    """With the end of what it has printed, as a terminal would show that."""
    task = one_task(view.agent, tasks.find(view.agent, wanted))
    start = max(task.output_bytes - most_bytes, 0)
    printed = output.rendered(view.agent.tasks / task.id, start, task.output_bytes, view.provider_keys)
    if start:  # the first line is only the end of one
        printed = printed.partition("\n")[2] or printed
    return TaskWithOutput(**asdict(task), output=hidden(printed))


def unfinished_ids(view: View) -> list[str]:
    started = (name for name, task in view.ledger.tasks.items() if task.role.is_the_agents)
    return [name for name in started if (view.agent.tasks / name / "spec.json").exists()]


def one_task(agent: Agent, name: str) -> TaskInfo:
    keeper = Keeper(agent, name)
    spec, state = keeper.spec(), keeper.state()
    is_held = spec.needs_approval and not keeper.is_claimed()
    return TaskInfo(
        id=name,
        summary=hidden(spec.summary),
        cmd=hidden(spec.command),
        workdir=spec.workdir,
        work_item=spec.work_item,
        status="awaiting_approval" if is_held else state.status,
        exit_status=state.exit_status,
        remark=state.remark,
        started_at=spec.at,
        ended_at=state.ended,
        output_bytes=output.size(keeper.folder),
    )


def with_output(agent: Agent, task: TaskInfo, start: int = 0) -> TaskWithOutput:
    """With what it has printed from byte `start` on."""
    printed = output.read(agent.tasks / task.id, start, task.output_bytes)
    return TaskWithOutput(**asdict(task), output=printed.decode(errors="replace"))
