"""The events of one agent or of several, in order of time, with each run of routine skips folded into one."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from itertools import islice, takewhile
from typing import TypeVar

from msgspec.structs import asdict, replace

from holon.core.errors import HolonError, explain
from holon.core.times import to_the_second
from holon.home.journal import Journal
from holon.home.layout import Agent
from holon.system import clock
from holon.views import events
from holon.views.events import Event

T = TypeVar("T")


class FleetEvent(Event, kw_only=True):
    agent: str
    count: int = 1  # of the skips that it stands for, of which it is the latest
    first_at: datetime | None = None  # of several

    @property
    def is_routine(self) -> bool:
        """A check or a filter has found nothing to wake the agent for."""
        return self.data.get("outcome") in ("skipped", "filtered") or bool(self.data.get("filtered"))

    @property
    def folded_text(self) -> str:
        return f"{self.count} times since {to_the_second(self.first_at)}: {self.text}" if self.first_at else self.text


class Timeline:
    """`complain` is told of an agent whose journal cannot be read. The others go on."""

    def __init__(self, agents: Callable[[], list[Agent]], complain: Callable[[str], None]) -> None:
        self._agents = agents
        self._complain = complain
        self._feeds: dict[str, events.Feed] = {}
        self._skips_told: dict[str, set[str]] = {}  # by agent, since its last other event
        self._began_at = clock.now()
        self.unreadable: set[str] = set()

    def latest(self, limit: int | None, since: datetime | None) -> list[FleetEvent]:
        """Oldest first. `news` goes on from here."""
        found: list[list[FleetEvent]] = []
        for agent in self._agents():  # one after another, so that only one's segment is in memory
            found.append(list(self._guarded(agent, islice(_folded(self._newest_first(agent, since)), limit))))
        return list(islice(heapq.merge(*found, key=lambda event: event.at, reverse=True), limit))[::-1]

    def news(self) -> list[FleetEvent]:
        """What has happened since the last call. Of a run of skips, that is only the first."""
        found: list[FleetEvent] = []
        agents = [agent for agent in self._agents() if agent.name not in self.unreadable]
        self._feeds = {agent.name: self._feeds.get(agent.name) or self._feed_of_newcomer(agent) for agent in agents}
        for agent in agents:
            told = self._skips_told.setdefault(agent.name, set())
            for event in self._guarded(agent, (_of(agent, one) for one in self._feeds[agent.name].read())):
                if not event.is_routine:
                    told.clear()
                if event.text not in told:
                    found.append(event)
                if event.is_routine:
                    told.add(event.text)
        return sorted(found, key=lambda event: event.at)

    def _newest_first(self, agent: Agent, since: datetime | None) -> Iterator[FleetEvent]:
        self._feeds[agent.name] = events.Feed(agent, last := events.last_id(agent))
        entries = Journal(agent.journal).back_from(last + 1)
        for event in events.narrated(takewhile(lambda entry: since is None or entry.at >= since, entries)):
            yield _of(agent, event)

    def _feed_of_newcomer(self, agent: Agent) -> events.Feed:
        """One that was renamed or copied brings a past, which is no news."""
        past = (entry.seq for entry in Journal(agent.journal).newest_first() if entry.at < self._began_at)
        return events.Feed(agent, next(iter(self._guarded(agent, past)), 0))

    def _guarded(self, agent: Agent, reading: Iterable[T]) -> Iterator[T]:
        try:
            yield from reading
        except FileNotFoundError:
            return  # it has just been deleted or renamed
        except (HolonError, OSError) as error:
            self.unreadable.add(agent.name)
            self._complain(f"{agent.name} is left out: {explain(error)}")


def _of(agent: Agent, event: Event) -> FleetEvent:
    return FleetEvent(**asdict(event), agent=agent.name)


def _folded(newest_first: Iterable[FleetEvent]) -> Iterator[FleetEvent]:
    run: dict[str, FleetEvent] = {}  # by text, so that two timers that take turns are two lines
    for event in newest_first:
        if not event.is_routine:
            yield from run.values()
            run = {}
            yield event
        elif later := run.get(event.text):
            run[event.text] = replace(later, count=later.count + 1, first_at=event.at)
        else:
            run[event.text] = event
    yield from run.values()
