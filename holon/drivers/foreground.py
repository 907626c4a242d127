"""The driver of a command that waits for a piece of work: it wakes the agent meanwhile, if nothing else does."""

import time
from collections.abc import Callable
from datetime import timedelta
from typing import NamedTuple

from holon.actions import jobs
from holon.core.actors import Actor
from holon.core.entries import Entry, Message
from holon.core.errors import HolonError
from holon.core.trail import Trail
from holon.drivers import log
from holon.drivers.runners import Runners
from holon.home.layout import Agent
from holon.home.store import Store
from holon.system import locks
from holon.views.endings import Ending, ending_of, verified
from holon.views.streaming import Piece, Replies
from holon.work import waking, worktrees
from holon.work.waking import files

# In seconds, between two looks.
LONGEST_PAUSE = 0.25
LONGEST_PAUSE_IN_A_STREAM = 0.04

LONGEST_TIDYING = 10  # seconds; a worktree with uncommitted work stays, while its runner may go on to other work


class Audience(NamedTuple):
    on_entry: Callable[[Entry], None]
    on_piece: Callable[[Piece], None] | None = None  # of the replies in the followed work's own turns


def run_job(actor: Actor, store: Store, message: Message, timeout: timedelta | None, audience: Audience) -> Ending:
    """See through a job that has just been submitted. Ctrl+C calls it off."""
    assert message.job
    try:
        ending = follow(store, trail_of(message), timeout, audience, always_wake=True)
    except KeyboardInterrupt:
        jobs.call_off(actor, store.agent, message.job)
        raise
    control = store.ledger.control
    if ending.status != "failed" or not control.is_halted:
        return ending
    if jobs.drop_if_unbegun(actor, store.agent, message.job):
        cause = f"{store.agent.name} cannot begin: {control.parked.reason}" if control.parked else ending.trouble
        return ending._replace(trouble=f"{cause}; the job is dropped, so run it again once that is mended")
    return ending._replace(trouble=f"{ending.trouble}; the job is kept")


def trail_of(message: Message) -> Trail:
    """Of the job that has just been submitted with it."""
    return Trail(message=message.id, job=message.job, awaits_result=bool(message.job and message.job.schema))


def follow(
    store: Store, trail: Trail, timeout: timedelta | None, audience: Audience, *, always_wake: bool = False
) -> Ending:
    """From where `store` stands. With `always_wake`, wake the agent from here even if a daemon runs."""
    ending = _await_ending(store, trail, timeout, audience, always_wake)
    _await_removal_of_worktrees(store, trail)
    return ending._replace(verified=verified(trail, store.view()), spent=trail.spent if trail.takes_on_items else None)


def _await_ending(
    store: Store, trail: Trail, timeout: timedelta | None, audience: Audience, always_wake: bool
) -> Ending:
    agent, news = store.agent, _News(store, trail, audience)
    waker = _Waker(agent, always_wake, owes_wake=store.ledger.control.parked is not None)
    offspring: dict[str, tuple[Store, _Waker]] = {}
    also: list[str] = []
    last_seen, started = None, time.monotonic()
    changed_at = started
    while True:
        is_asleep = waker.is_asleep()
        if (seen := (files.fingerprint(agent, also), is_asleep)) != last_seen:
            last_seen, changed_at = seen, time.monotonic()
            view = store.view()
            also = files.also_watched(view)
            news.show()
            if ending := ending_of(trail, view, is_asleep):
                return ending
        news.show_streaming()
        waker.wake_if_needed()
        if ending := _wake_children(store, offspring, always_wake):
            return ending
        if timeout and time.monotonic() - started >= timeout.total_seconds():
            return Ending(agent, "timed_out", work_item=next(iter(trail.work_items), ""))
        longest_pause = LONGEST_PAUSE_IN_A_STREAM if news.may_stream else LONGEST_PAUSE
        time.sleep(min(0.005 + (time.monotonic() - changed_at) / 20, longest_pause))


def _await_removal_of_worktrees(store: Store, trail: Trail) -> None:
    """The runner removes them just after the work has ended, and until then git cannot check their branches out."""
    agent, deadline = store.agent, time.monotonic() + LONGEST_TIDYING
    if not agent.worktrees.exists():
        return
    view = store.view()
    ours = {worktrees.name_of(view, name) for name in trail.work_items}
    while time.monotonic() < deadline and locks.holder(agent.run_lock) is not None:
        if not any(path.name in ours for path in worktrees.leftovers(store.view())):
            return
        time.sleep(0.02)


class _News:
    """Gives the trail each entry as the store reads it, and keeps it to be shown once the store's lock is free."""

    def __init__(self, store: Store, trail: Trail, audience: Audience) -> None:
        self._store, self._trail, self._audience, self._seq = store, trail, audience, store.ledger.seq
        self._replies = Replies(store.agent, self._seq)
        self._unshown: list[tuple[Entry, bool]] = []  # with whether it came in a turn of the followed work
        store.on_read = self._add

    @property
    def may_stream(self) -> bool:
        return self._audience.on_piece is not None and self._trail.is_in_turn

    def show(self) -> None:
        unshown, self._unshown = self._unshown, []
        for entry, is_ours in unshown:
            pieces = self._replies.add(entry)
            if is_ours:
                self._pass_on(pieces)
            self._audience.on_entry(entry)

    def show_streaming(self) -> None:
        if self.may_stream:
            self._pass_on(self._replies.read())

    def _pass_on(self, pieces: list[Piece]) -> None:
        if self._audience.on_piece:
            for piece in pieces:
                self._audience.on_piece(piece)

    def _add(self, entry: Entry) -> None:
        if entry.seq > self._seq:  # a store reads a journal again from its start if it has been mended
            self._seq = entry.seq
            self._unshown.append((entry, self._trail.is_in_turn))
            self._trail.add(entry, self._store.ledger)


class _Waker:
    def __init__(self, agent: Agent, always: bool, owes_wake: bool = False) -> None:
        self.agent = agent
        self.always = always
        self.owes_wake = owes_wake  # to a parked agent: our environment may hold the key that the last wake lacked
        self.runners = Runners("detached")

    def is_asleep(self) -> bool:
        if not self.agent.path.is_dir():
            raise HolonError(f"agent {self.agent.name!r} has been deleted")
        if self.runners.reap().get(self.agent.name, 0) > 0:
            raise HolonError(log.last_line(self.agent.home))
        return not (self.owes_wake or self.runners.pids) and waking.asleep(self.agent) is not None

    def wake_if_needed(self) -> None:
        if self.runners.pids or locks.holder(self.agent.run_lock) is not None:
            return
        is_ours = self.always or locks.holder(self.agent.home.daemon_lock) is None
        if is_ours and (self.owes_wake or not waking.asleep(self.agent)):
            self.runners.start(self.agent)
        self.owes_wake = False


def _wake_children(parent: Store, known: dict[str, tuple[Store, _Waker]], always: bool) -> Ending | None:
    """The work cannot end while a child of it is halted, or waits on the operator."""
    for name in parent.ledger.tasks_in_role("child"):
        if (agent := Agent(parent.agent.home, name)).path.is_dir():
            store, waker = known.setdefault(name, (Store(agent), _Waker(agent, always)))
            if waker.is_asleep():
                ending = ending_of(Trail(work_item=name), store.view(), is_asleep=True)
                if ending and (ending.question or (store.ledger.control.is_halted and not ending.work_item)):
                    return ending
            waker.wake_if_needed()
            if ending := _wake_children(store, known, always):
                return ending
    return None
