"""What the screen shows, read from the home. All of this runs in a lane."""

from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple

from holon.core.errors import HolonError, explain
from holon.core.records import Values
from holon.drivers import choice
from holon.home import config, live
from holon.home.layout import Agent
from holon.home.store import Store, View
from holon.system import durable
from holon.tasks import output
from holon.views import events, reports

PAGE_EVENTS = 60
MOST_ROWS = 200
OUTPUT_BYTES = 16_000


class Overview(NamedTuple):
    agents: list[Values]
    driver: str | None
    no_engine: str  # why the chosen agent cannot take a turn


class Surveyor:
    """All but the conversation. Its stores are kept, to read only what has changed; so use it on one lane."""

    def __init__(self) -> None:
        self._stores: dict[str, Store] = {}

    def overview(self, chosen: Agent) -> Overview:
        no_engine = ""
        try:
            config.read_engine(chosen)
        except (HolonError, OSError) as error:
            no_engine = explain(error)
        statuses = [self._status(agent) for agent in chosen.home.all_agents()]
        self._stores = {status["id"]: store for status in statuses if (store := self._stores.get(status["id"]))}
        return Overview(statuses, choice.current(chosen.home), no_engine)

    def listing(self, agent: Agent, tab: str, chosen: str | None) -> list[Values]:
        """A tab's records. Of tasks, only the chosen one comes with its output."""
        records = self._live_first(agent, tab)[:MOST_ROWS]
        if tab == "tasks":
            for task in [task for task in records if task["id"] == chosen] or records[:1]:
                task["output"] = _end_of_output(agent, task)
        return records

    def _live_first(self, agent: Agent, tab: str) -> list[Values]:
        if tab == "work":
            items = reports.work_items(self._view(agent))
            return sorted(items, key=lambda item: (item["state"] != "open", not item["current"]))
        if tab == "timers":
            timers = reports.all_timers(self._view(agent))
            return sorted(timers, key=lambda timer: (timer["status"] != "active", timer["next_fire_at"] or ""))
        if tab == "briefs":
            return sorted(reports.briefs(agent), key=lambda brief: -agent.brief(brief["id"]).stat().st_mtime)
        return sorted(reports.all_tasks(agent), key=lambda task: task["ended_at"] is None)[::-1]

    def _status(self, agent: Agent) -> Values:
        try:
            return reports.agent_status(self._view(agent))
        except (HolonError, OSError):
            del self._stores[agent.name]  # mending a journal moves what the store has read
            return reports.status_even_if_broken(agent)

    def _view(self, agent: Agent) -> View:
        return self._stores.setdefault(agent.name, Store(agent)).view()


def _end_of_output(agent: Agent, task: Values) -> str:
    start = max(task["output_bytes"] - OUTPUT_BYTES, 0)
    text = output.read(agent.tasks / task["id"], start, task["output_bytes"]).decode(errors="replace")
    if start:  # the cut may have gone through a token, which could then not be found and hidden
        text = f"[… `holon task output {task['id']}` has the rest …]\n" + text[48:].split("\n", 1)[-1]
    return text


def earlier(agent: Agent, before: int) -> tuple[list[Values], int]:
    """A page of events that ends with the id `before`, and the id that it comes after."""
    since = max(before - 2 * PAGE_EVENTS, 0)  # ids count the journal's bookkeeping too
    return list(takewhile(lambda event: event["id"] <= before, events.Feed(agent, since).read())), since


class Opening(NamedTuple):
    since: int  # the id that the first page comes after
    left_at: int | None  # the last event that an earlier visit showed


class News(NamedTuple):
    events: list[Values]
    streaming: str
    opening: Opening | None = None  # given when the events replace whatever is shown


class Follower:
    """One agent's conversation. It takes no lock, and reads only the journal's tail."""

    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        self._feed: events.Feed | None = None
        self._streamed = ""
        self._bookmark = agent.cache / "tui-seen"

    def read(self) -> News:
        if self._feed and self._feed.journal.is_intact():  # else the agent may have been deleted and made anew
            news = News(list(self._feed.read()), live.read(self.agent))
        else:
            latest = events.latest(self.agent, PAGE_EVENTS)
            self._feed = events.Feed(self.agent, latest[-1]["id"] if latest else 0)
            since = latest[0]["id"] - 1 if len(latest) == PAGE_EVENTS else 0
            news = News(latest, live.read(self.agent), Opening(since, self._left_at()))
        streamed, self._streamed = self._streamed, news.streaming
        if not news.events:  # a reply that has just ended stays until the next look, which finds it in the journal
            return news._replace(streaming=news.streaming or streamed)
        with suppress(OSError):  # now, since a terminal that is closed gives no time to do it on leaving
            durable.write_cache(self._bookmark, str(news.events[-1]["id"]).encode())
        return news

    def _left_at(self) -> int | None:
        try:
            return int(self._bookmark.read_text())
        except (OSError, ValueError):
            return None
