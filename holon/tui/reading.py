"""What the screen shows around the conversation, read from the home. All of this runs in a lane."""

import os
from contextlib import suppress
from typing import Any, NamedTuple

from msgspec.structs import asdict

from holon.core.errors import HolonError
from holon.drivers import choice
from holon.home import config
from holon.home.layout import Agent, tilde
from holon.home.spending import Total
from holon.home.store import Store, View
from holon.views import fleet
from holon.views.briefs import BriefInfo, all_briefs
from holon.views.diffs import Diff, diff_of, find_work
from holon.views.holds import engine_trouble
from holon.views.items import all_items
from holon.views.status import AgentStatus, agent_status, status_even_if_broken
from holon.views.tasks import TaskInfo, TaskWithOutput, all_tasks, with_output
from holon.views.timers import TimerInfo, all_timers
from holon.work import prompts

MOST_ROWS = 200
OUTPUT_BYTES = 16_000
LONGER_THAN_A_TOKEN = 48


class Setting(NamedTuple):
    """Where the chosen agent would act on a prompt, and with what."""

    workspace: str = ""
    engine: str = ""


class BriefWithDiff(BriefInfo, kw_only=True):
    diff: Diff | str  # or why it is not known


class Overview(NamedTuple):
    agents: list[AgentStatus]
    driver: str | None
    no_engine: str  # why the chosen agent cannot take a turn
    setting: Setting
    spent_today: Total  # by the whole home


class Surveyor:
    """Its stores are kept, to read only what has changed; so use it on one lane."""

    def __init__(self) -> None:
        self._stores: dict[str, Store] = {}
        self._diff: tuple[object, Diff | str] = (None, "")  # the last, after what it is of, since it takes git

    def overview(self, chosen: Agent) -> Overview:
        statuses = [self._status(agent) for agent in chosen.home.all_agents()]
        self._stores = {status.id: store for status in statuses if (store := self._stores.get(status.id))}
        driver, no_engine = choice.current(chosen.home), engine_trouble(chosen) or ""
        return Overview(statuses, driver, no_engine, self._setting(chosen), fleet.spent_today(chosen.home))

    def listing(self, agent: Agent, tab: str, chosen: str | None) -> list[Any]:
        """A tab's records, those that are alive first."""
        records: list[Any]
        if tab == "work":
            records = sorted(all_items(self._view(agent)), key=lambda item: (not item.file.is_open, not item.current))
        elif tab == "timers":
            records = sorted(all_timers(self._view(agent)), key=_timer_order)
        elif tab == "briefs":
            records = sorted(all_briefs(agent), key=lambda brief: -agent.brief(brief.id).stat().st_mtime)
            if records:
                index = next((index for index, brief in enumerate(records) if brief.id == chosen), 0)
                records[index] = self._with_diff(agent, records[index])
        else:
            records = _tasks(agent, chosen)
        return records[:MOST_ROWS]

    def _setting(self, agent: Agent) -> Setting:
        workspace = engine = ""
        with suppress(HolonError, OSError):  # which the notices tell of
            workspace = tilde(os.path.normpath(prompts.workspace_for(self._view(agent))))
            engine = config.read_engine(agent)
        return Setting(workspace, engine)

    def _with_diff(self, agent: Agent, brief: BriefInfo) -> BriefWithDiff:
        if self._diff[0] != (subject := (agent.name, brief.id, brief.text)):
            view = self._view(agent)
            try:
                self._diff = subject, diff_of(view, find_work(view, brief.id))
            except HolonError as error:
                self._diff = subject, str(error)
        return BriefWithDiff(**asdict(brief), diff=self._diff[1])

    def _status(self, agent: Agent) -> AgentStatus:
        try:
            return agent_status(self._view(agent))
        except (HolonError, OSError):
            del self._stores[agent.name]  # mending a journal moves what the store has read
            return status_even_if_broken(agent)

    def _view(self, agent: Agent) -> View:
        return self._stores.setdefault(agent.name, Store(agent)).view()


def _timer_order(timer: TimerInfo) -> tuple[bool, float]:
    return timer.status != "active", timer.next_fire_at.timestamp() if timer.next_fire_at else 0


def _tasks(agent: Agent, chosen: str | None) -> list[TaskInfo]:
    """Only the chosen one, or else the first, comes with its output."""
    tasks = sorted(all_tasks(agent), key=lambda task: task.ended_at is None)[::-1]
    if tasks:
        index = next((index for index, task in enumerate(tasks) if task.id == chosen), 0)
        tasks[index] = _with_end_of_output(agent, tasks[index])
    return tasks


def _with_end_of_output(agent: Agent, task: TaskInfo) -> TaskWithOutput:
    start = max(task.output_bytes - OUTPUT_BYTES, 0)
    shown = with_output(agent, task, start)
    if start:  # the cut may have gone through a token, which could then not be found and hidden
        whole_lines = shown.output[LONGER_THAN_A_TOKEN:].split("\n", 1)[-1]
        shown.output = f"[… `holon task output {task.id}` has the rest …]\n{whole_lines}"
    return shown
