"""One agent's conversation, read from its journal. All of this runs in a lane."""

from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple

from holon.home import live
from holon.home.layout import Agent
from holon.system import durable
from holon.views import events
from holon.views.events import Event

PAGE_EVENTS = 60


def earlier(agent: Agent, before: int) -> tuple[list[Event], int]:
    """A page of events that ends with the id `before`, and the id that it comes after."""
    since = max(before - 2 * PAGE_EVENTS, 0)  # ids count the journal's bookkeeping too
    return list(takewhile(lambda event: event.id <= before, events.Feed(agent, since).read())), since


class Opening(NamedTuple):
    since: int  # the id that the first page comes after
    left_at: int | None  # the last event that an earlier visit showed


class News(NamedTuple):
    events: list[Event]
    streaming: str
    opening: Opening | None = None  # given when the events replace whatever is shown


class Follower:
    """It takes no lock, and reads only the journal's tail."""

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
            self._feed = events.Feed(self.agent, latest[-1].id if latest else 0)
            since = latest[0].id - 1 if len(latest) == PAGE_EVENTS else 0
            news = News(latest, live.read(self.agent), Opening(since, self._left_at()))
        streamed, self._streamed = self._streamed, news.streaming
        if not news.events:  # a reply that has just ended stays until the next look, which finds it in the journal
            return news._replace(streaming=news.streaming or streamed)
        with suppress(OSError):  # now, since a terminal that is closed gives no time to do it on leaving
            durable.write_cache(self._bookmark, str(news.events[-1].id).encode())
        return news

    def _left_at(self) -> int | None:
        try:
            return int(self._bookmark.read_text())
        except (OSError, ValueError):
            return None
