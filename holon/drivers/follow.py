"""Following a piece of work to its end, and driving the agent meanwhile if nothing else does."""

import time
from collections import deque
from collections.abc import Callable
from datetime import timedelta
from typing import Literal, NamedTuple

from holon.core import entries as e
from holon.core.errors import HolonError
from holon.core.items import WorkItem
from holon.core.ledger import Ledger
from holon.core.records import Values, build
from holon.drivers import log
from holon.drivers.daemon import lifecycle
from holon.drivers.runners import Runners
from holon.home import config, rest
from holon.home.journal import Journal
from holon.home.layout import Agent, scan
from holon.home.store import Store, View
from holon.system import locks
from holon.views import reports
from holon.work import agenda, sleepers, turns


class Ending(NamedTuple):
    status: Literal["completed", "failed", "waiting_on_you", "timed_out"]
    text: str = ""  # the reply, the briefs or the question
    work_item: str = ""
    trouble: str = ""
    waiting: Values | None = None  # what waits on the operator
    asker: Store | None = None  # a child, if the question is not the followed agent's own


class Trail:
    """The work that a message led to: the turn that read it, the items of that turn, and the agent's own waits."""

    def __init__(self, message: e.Message | None, work_item: str, ledger: Ledger) -> None:
        self.unread = message.id if message else ""
        self.work_items = [work_item] if work_item else []
        self.widens = message is not None  # whoever waits for one item has no interest in the others
        self.job = message.job if message else None
        self.turns_job = None if ledger.turn is None else ledger.turn.job
        self.current = ledger.current
        self.in_turn = False
        self.agent_waits = False
        self.released = False  # from that wait, and the turn that follows has yet to begin
        self.aborted = False
        self.reply = ""

    def add(self, entry: e.Entry) -> None:
        match entry:
            case e.TurnStarted():
                self.current, self.turns_job = entry.work_item, entry.job
                self.in_turn = entry.work_item in self.work_items
            case e.Delivered() if self.unread in entry.messages:
                self.unread, self.in_turn = "", True
                self._follow(self.current)
            case e.Withdrawn() if self.unread in entry.messages:
                self.unread, self.aborted = "", True
            case e.Picked():
                self.current = entry.work_item
                if self.in_turn:
                    self._follow(entry.work_item)
            case e.AgentWaits() if entry.job != self.job:
                pass
            case e.AgentWaits(wait=None) if self.agent_waits:
                self.agent_waits, self.released, self.aborted = False, not entry.dropped, entry.dropped
            case e.Delivered() if self.released and self.turns_job == self.job:
                self.released, self.in_turn = False, True
            case e.AgentWaits() if self.in_turn:
                self.agent_waits = entry.wait is not None
            case e.TurnEnded() if self.in_turn:
                self.in_turn, self.aborted, self.reply = False, entry.aborted, entry.reply

    def _follow(self, name: str) -> None:
        if self.widens and name and name not in self.work_items:
            self.work_items.append(name)

    def ending(self, view: View) -> Ending | None:
        items = {name: view.items.get(name) for name in self.work_items}
        if self.aborted:
            return Ending("failed", trouble="the work was aborted, or its wait was given up")
        if self.unread or self.in_turn or self.released or view.ledger.effects.unapplied:
            return None
        if self.agent_waits:
            return self._blocker(view)
        for name in items.keys() & view.items.unreadable.keys():
            return Ending("failed", work_item=name, trouble=str(view.items.unreadable[name]))
        if blocker := self._blocker(view):
            return blocker
        if any(item and item.is_open for item in items.values()):
            return None
        briefs = "\n".join(filter(None, map(view.items.brief, items))).rstrip()
        for name, item in items.items():
            if item is None or item.state != "completed":
                return Ending(
                    "failed",
                    briefs or self.reply,
                    name,
                    f"{name} {f'ended as {item.state}' if item else 'was deleted'}",
                )
        return Ending("completed", briefs or self.reply, next(iter(items), ""))

    def _blocker(self, view: View) -> Ending | None:
        """What waits on the operator, among our items, those that they cannot start without, and our commands."""
        backlog = turns.backlog_of(view)
        concerned = list(self.work_items)
        for name in concerned:
            concerned += [other for other in backlog[name].behind if other not in concerned] if name in backlog else []
        for waiting in reports.waiting_on_you(view):
            name = view.ledger.tasks[waiting["id"]].spec.work_item if waiting["kind"] == "approval" else waiting["id"]
            if name in concerned or (not name and self.agent_waits):
                return Ending("waiting_on_you", waiting["text"], name, waiting=waiting)
        return None


def follow(
    store: Store,
    *,
    message: e.Message | None = None,
    work_item: str = "",
    timeout: timedelta | None = None,
    drive: bool = False,
    on_entry: Callable[[e.Entry], None] = lambda entry: None,
) -> Ending:
    """Follow from where `store` stands. With `drive`, wake the agent from here even if a daemon runs."""
    agent, started = store.agent, time.monotonic()
    journal = Journal(agent.journal, store.journal.position)
    trail = Trail(message, work_item or (message.work_item if message else ""), store.ledger)
    driver = _Driver(agent, drive, retry_parked=store.ledger.control.parked is not None)
    offspring: dict[str, tuple[Store, _Driver]] = {}
    unread: deque[e.Entry] = deque()
    also: list[str] = []
    seen, last_news = None, started
    while True:
        is_quiet = driver.is_at_rest()
        if (fingerprint := (rest.fingerprint(agent, also), is_quiet)) != seen:
            seen, last_news = fingerprint, time.monotonic()
            view = store.view()
            also = agenda.also_watched(view)
            unread += journal.read()
            while unread and unread[0].seq <= view.ledger.seq:  # the trail must not run ahead of the view
                entry = unread.popleft()
                trail.add(entry)
                on_entry(entry)
            if ending := _ending(trail, view, is_quiet):
                return ending
        driver.drive()
        if ending := _drive_children(store, offspring, drive):
            return ending
        if timeout and time.monotonic() - started >= timeout.total_seconds():
            return Ending("timed_out", work_item=next(iter(trail.work_items), ""))
        time.sleep(min(0.005 + (time.monotonic() - last_news) / 20, 0.25))


def _drive_children(parent: Store, known: "dict[str, tuple[Store, _Driver]]", always: bool) -> Ending | None:
    """The work cannot end while a child of it is halted, or waits on the operator."""
    for name in parent.ledger.tasks_in_role("child"):
        if (agent := Agent(parent.agent.home, name)).path.is_dir():
            store, driver = known.setdefault(name, (Store(agent), _Driver(agent, always, retry_parked=False)))
            if driver.is_at_rest():
                ending = _ending(Trail(None, name, store.ledger), store.view(), is_quiet=True)
                if ending and (
                    ending.status == "waiting_on_you" or (store.ledger.control.is_halted and not ending.work_item)
                ):
                    return ending._replace(asker=store)
            driver.drive()
            if ending := _drive_children(store, known, always):
                return ending
    return None


def _ending(trail: Trail, view: View, is_quiet: bool) -> Ending | None:
    """Bad news counts only when it is settled: a wake may yet read an answer, or find the key mended."""
    ending = trail.ending(view)
    if ending and (ending.status != "waiting_on_you" or is_quiet or not _may_be_answered(view, ending.work_item)):
        return ending
    if not config.runs_here(view.settings):
        return Ending(
            "failed", trouble=f"{view.agent.name} runs only on {view.settings.agent.host}; see host in agent.toml"
        )
    if view.ledger.control.stopped:
        return Ending(
            "failed", trouble=f"{view.agent.name} is stopped; `holon agent start {view.agent.name}` lets it go on"
        )
    if view.ledger.control.parked and is_quiet:
        return Ending("failed", trouble=f"{view.agent.name} is parked: {view.ledger.control.parked}")
    return None


def _may_be_answered(view: View, name: str) -> bool:
    if not name:
        return False
    seen = view.ledger.files.seen["work_item"].get(name)
    return seen is None or build(WorkItem, seen) != view.items.records[name] or bool(scan(view.agent.inbox))


class _Driver:
    def __init__(self, agent: Agent, always: bool, retry_parked: bool) -> None:
        self.agent = agent
        self.always = always
        self.owes_wake = retry_parked  # our environment may hold the key that the last wake lacked
        self.runners = Runners("detached")

    def is_at_rest(self) -> bool:
        if not self.agent.path.is_dir():
            raise HolonError(f"agent {self.agent.name!r} has been deleted")
        if self.runners.reap().get(self.agent.name, 0) > 0:
            raise HolonError(log.last_line(self.agent.home))
        return not (self.owes_wake or self.runners.pids) and sleepers.resting(self.agent) is not None

    def drive(self) -> None:
        if self.runners.pids or locks.holder(self.agent.run_lock) is not None:
            return
        is_ours = self.always or lifecycle.pid_of(self.agent.home) is None
        if is_ours and (self.owes_wake or not sleepers.resting(self.agent)):
            self.runners.start(self.agent)
        self.owes_wake = False
