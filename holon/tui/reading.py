"""What the screen shows, read from the home. All of this runs in a lane."""

from contextlib import suppress
from typing import NamedTuple

from holon.core.errors import HolonError, explain
from holon.core.records import Values
from holon.drivers import choice
from holon.home import durable, live
from holon.home.layout import Agent
from holon.home.store import Store
from holon.ops import events, reports
from holon.tasks import output

HISTORY = 200  # events
OUTPUT_BYTES = 16_000


class Overview(NamedTuple):
    agents: list[Values]
    driver: str | None
    no_engine: str  # why the chosen agent cannot take a turn


def overview(agent: Agent) -> Overview:
    no_engine = ""
    try:
        reports.engine(agent)
    except (HolonError, OSError) as error:
        no_engine = explain(error)
    return Overview(reports.all_agents(agent.home), choice.current(agent.home), no_engine)


def listing(agent: Agent, tab: str, chosen: str | None) -> list[Values]:
    """A tab's records, the live ones first. Of tasks, only the chosen one comes with its output."""
    if tab == "work":
        items = reports.work_items(Store(agent).view())
        return sorted(items, key=lambda item: (item["state"] != "open", not item["current"]))
    if tab == "timers":
        timers = reports.all_timers(Store(agent).view())
        return sorted(timers, key=lambda timer: (timer["status"] != "active", timer["next_fire_at"] or ""))
    if tab == "briefs":
        return sorted(reports.briefs(agent), key=lambda brief: -agent.brief(brief["id"]).stat().st_mtime)
    tasks = sorted(reports.all_tasks(agent)[::-1], key=lambda task: task["ended_at"] is not None)
    for task in [task for task in tasks if task["id"] == chosen] or tasks[:1]:
        task["output"] = _end_of_output(agent, task)
    return tasks


def _end_of_output(agent: Agent, task: Values) -> str:
    start = max(task["output_bytes"] - OUTPUT_BYTES, 0)
    text = output.read(agent.tasks / task["id"], start, task["output_bytes"]).decode(errors="replace")
    if start:  # the cut may have gone through a token, which could then not be found and hidden
        text = f"[… `holon task output {task['id']}` has the rest …]\n" + text[48:].split("\n", 1)[-1]
    return text


class Follower:
    """One agent's conversation. It takes no lock, and reads only the journal's tail."""

    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        self.left_at: int | None = None  # the last event that an earlier visit showed
        self.shown = 0
        self._feed: events.Feed | None = None
        self._bookmark = agent.cache / "tui-seen"

    def read(self) -> tuple[list[Values], str]:
        """The new events, and the reply that is streaming in."""
        if self._feed:
            news = list(self._feed.read())
        else:
            with suppress(OSError, ValueError):
                self.left_at = int(self._bookmark.read_text())
            news = events.latest(self.agent, HISTORY)
            self._feed = events.Feed(self.agent, news[-1]["id"] if news else 0)
        return news, live.read(self.agent)

    def leave(self) -> None:
        if self.shown and self.agent.state.is_dir():
            with suppress(OSError):
                durable.write_cache(self._bookmark, str(self.shown).encode())
