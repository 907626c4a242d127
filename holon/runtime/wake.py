"""The one way to run an agent: lock, recover, work until there is nothing to do, unlock, and look once more."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta

from holon.core.actors import CALLER, RUNTIME
from holon.core.entries import Entry, Resumed
from holon.home import config, ephemeral, formats, inbox
from holon.home.layout import Agent
from holon.home.store import Change, Store, View, keep_private, make_state_folder
from holon.runtime import housekeeping, parking, turn, upkeep
from holon.runtime.run import Run
from holon.runtime.signals import Interrupted, Signals
from holon.system import clock, durable, locks
from holon.views import status
from holon.work import checkpoints, children, clock_corrections, firings, hooks, turns, verification, waking
from holon.work.changes import changing
from holon.work.waking import files, note
from holon.work.waking.agenda import agenda_of, can_take_turn
from holon.work.waking.note import Agenda, Note
from holon.work.watched_files import SETTLING

WORTH_STAYING_FOR = timedelta(seconds=max(parking.QUICK_RETRIES))
# Most checks end at once, and what follows is then part of this wake. A slower one rings the bell, and holds no runner.
QUICK_CHECK = timedelta(seconds=2)
LONGEST_STAY = timedelta(seconds=6)  # for those, since they may overlap without end
LONGEST_NAP = 0.25  # seconds between two looks, while the runner stays for something
PATIENCE = 1.0  # seconds between two looks at every file of a large folder, while there is work


def wake(agent: Agent, on_commit: Callable[[Entry], None]) -> None:
    """If another process has the agent, that one does the work."""
    os.environ.pop(CALLER, None)  # or a git hook that we set off would speak as whoever asked for the wake
    formats.check(agent.home)
    keep_private(agent.home)
    store, signals = Store(agent, rings=False), Signals()
    store.on_commit = on_commit
    store.items.patience = store.timers.patience = PATIENCE
    if agent.path.is_dir():
        make_state_folder(agent)
    try:
        with locks.patience():  # giving up could cost a reply that has been paid for
            _work_until_asleep(store, signals)
    finally:  # and not at exit, which a forked runner skips
        if servers := sys.modules.get("holon.tools.mcp.servers"):  # most wakes never load it
            servers.end_sessions()


def _work_until_asleep(store: Store, signals: Signals) -> None:
    agent = store.agent
    while agent.path.is_dir() and not _must_leave(agent, signals):
        with locks.lifetime_lock(agent.run_lock) as won:
            if not won:
                break
            _work(store, signals)
        children.tell_parent(agent)
        if waking.asleep(agent):  # if not, news came while we held the lock, and it is ours to deal with
            break


def _must_leave(agent: Agent, signals: Signals) -> bool:
    return signals.leaving or ephemeral.is_abandoned(agent)


def _work(store: Store, signals: Signals) -> None:
    """Look at the agent again and again. Each look has one of five outcomes."""
    agent, awake_since, is_tidy = store.agent, clock.now(), False
    has_found_no_turn = False
    note.clear(agent)  # so that if we die, every driver sees that a wake is needed
    while not _must_leave(agent, signals):
        view = store.view()
        runs_here = config.runs_here(view.settings)
        may_be_the_last = has_found_no_turn or not (runs_here and can_take_turn(view))
        draft = _begin_note(view) if may_be_the_last else None
        inbox.empty(agent)
        durable.require_room(agent.state)
        if draft and not runs_here:
            note.write(agent, draft)
            return
        children.tend(store)
        checkpoints.after_checks(store)
        checkpoints.settle(store)
        with changing(store, RUNTIME) as look:
            clock_corrections.see_to(look)
            parking.unpark_if_due(look)
            upkeep.catch_up(look, awake_since)
            turn_id = _take_turn(look)
        has_found_no_turn = turn_id is None
        if look.entries:
            is_tidy = False

        if turn_id is not None:  # 1. There is a turn to run.
            turn.run_until_over(Run(store, signals, turn_id, awake_since))
            checkpoints.settle(store)
            housekeeping.tidy_up(store)
            is_tidy = True
        elif nap := _nap_for(look, look.now - awake_since):  # 2. A retry, or the end of a check, is near.
            with suppress(Interrupted):
                signals.sleep(nap)
        elif look.entries or draft is None:  # 3. Something has changed, and may lead to more.
            continue
        elif not is_tidy:  # 4. Only the housekeeping is left.
            housekeeping.tidy_up(store)
            is_tidy = True
        else:  # 5. There is nothing to do.
            _go_to_sleep(look, draft)
            return


def _begin_note(view: View) -> Note:
    """Before a look that may be the last. That one goes over every file, so that the note misses nothing."""
    also = files.also_watched(view)
    view.items.doubt()
    view.timers.doubt()
    return Note(files.fingerprint(view.agent, also), also, Agenda(), view.now)


def _take_turn(change: Change) -> int | None:
    """Begin a turn, or resume the open one. We hold the run lock, so one that was not paused has lost its runner."""
    if not can_take_turn(change):
        return None
    if open_turn := change.ledger.turn:
        change.record(Resumed(crashed=open_turn.state != "paused"))
    elif not verification.has_head_start(change):
        turns.begin(change)
    return change.ledger.turn.id if change.ledger.turn else None


def _nap_for(view: View, time_awake: timedelta) -> float | None:
    """The seconds until the next look, if something is so near that the runner stays for it."""
    retry_at = view.ledger.turn.retry_at if view.ledger.turn else None
    if retry_at and retry_at - view.now <= WORTH_STAYING_FOR:
        return min((retry_at - view.now).total_seconds(), LONGEST_NAP)
    look_at = None if view.ledger.control.is_halted else firings.next_look_at_files(view)
    if look_at and look_at - view.now <= SETTLING and time_awake < 2 * SETTLING:
        return LONGEST_NAP  # so that one tick sees a new file through
    checks = (task for task in view.ledger.tasks.values() if task.role.repeats and not task.is_held)
    checks = (task for task in checks if not task.role.is_queued)
    has_quick_check = any(timedelta() <= view.now - task.spec.at < QUICK_CHECK for task in checks)
    is_soon = has_quick_check or hooks.has_next_in_line(view)
    if (is_soon and time_awake < LONGEST_STAY) or verification.has_head_start(view):
        return min(0.01 + time_awake.total_seconds() / 20, LONGEST_NAP)
    return None


def _go_to_sleep(view: View, draft: Note) -> None:
    view.items.keep_in_cache()
    view.timers.keep_in_cache()
    agenda = agenda_of(view)
    headline = status.headline(view, agenda)
    is_lasting = headline.state != "ready" and not headline.problems  # their causes may lie outside the fingerprint
    note.write(view.agent, Note(draft.fingerprint, draft.also, agenda, view.now, headline if is_lasting else None))
