"""The one way to run an agent: lock, recover, work until there is nothing to do, unlock, and look once more."""

import os
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta

from msgspec.structs import replace

from holon.admin import auto_commit, retention
from holon.core.entries import Committed, Entry, Paused, Resumed
from holon.core.errors import HolonError, explain
from holon.home import config, inbox, rest
from holon.home.layout import Agent
from holon.home.store import Change, Store, View, keep_private, make_state_folder
from holon.runtime import parking, upkeep
from holon.runtime.run import Run, TurnLost
from holon.runtime.signals import Interrupted, Signals
from holon.system import clock, durable, locks
from holon.tasks.environment import CALLER
from holon.views import reports
from holon.work import agenda, children, sleepers, tasks, turns, workspaces, worktrees
from holon.work.changes import changing

MOST_CRASHES = 3
WORTH_STAYING_FOR = timedelta(seconds=max(parking.QUICK_RETRIES))


def wake(agent: Agent, on_commit: Callable[[Entry], None]) -> None:
    """If another process has the agent, that one does the work. `rest` tells drivers when the next wake is due."""
    os.environ.pop(CALLER, None)  # whoever asked for the wake, the runner is the runtime
    config.check_format(agent.home)
    keep_private(agent.home)
    store, signals = Store(agent, rings=False), Signals()
    store.on_commit = on_commit
    if agent.path.is_dir():
        make_state_folder(agent)
    while agent.path.is_dir() and not signals.leaving:
        with locks.lifetime_lock(agent.run_lock) as won:
            if not won:
                break
            _work(store, signals)
        children.tell_parent(agent)
        if sleepers.resting(agent):  # if not, news came while we held the lock, and it is ours to deal with
            break


def _work(store: Store, signals: Signals) -> None:
    rest.clear(store.agent)  # so that if we die, every driver sees that a wake is needed
    awake_since = clock.now()
    is_tidy = False
    while not signals.leaving:
        view = store.view()
        also = agenda.also_watched(view)
        note = rest.Rest(rest.fingerprint(store.agent, also), also)  # before the look, so that it misses nothing
        inbox.empty(store.agent)
        durable.require_room(store.agent.state)
        if not config.runs_here(view.settings):
            rest.write(store.agent, note)
            return
        children.tend(store)
        with changing(store) as change:
            parking.unpark_if_due(change)
            upkeep.catch_up(change, awake_since)
            has_turn = _take_turn(change)
        is_tidy &= not change.entries
        turn = store.ledger.turn
        retry_at = turn.setbacks.paused.retry_at if turn and turn.setbacks.paused else None
        if turn and has_turn:
            with suppress(TurnLost):
                _run(Run(store, signals, turn.id, awake_since))
            _tidy_up(store)
            is_tidy = True
        elif retry_at and retry_at - change.now <= WORTH_STAYING_FOR:
            with suppress(Interrupted):
                signals.sleep(min((retry_at - change.now).total_seconds(), 0.25))
        elif store.ledger.tasks_in_role("check"):  # its firing is part of this wake
            with suppress(Interrupted):
                signals.sleep(min(0.01 + (change.now - awake_since).total_seconds() / 20, 0.25))
        elif not change.entries and not is_tidy:
            _tidy_up(store)
            is_tidy = True
        elif not change.entries:
            _go_to_rest(change, note)
            return


def _go_to_rest(view: View, note: rest.Rest) -> None:
    note.due_at, note.day = agenda.due_at(view), view.now.date()
    note.tasks = [name for name, task in view.ledger.tasks.items() if not tasks.is_spoken_for(view, task)]
    headline = reports.headline(view)
    if headline["state"] != "ready" and not headline["problems"]:  # the cause of those may lie outside the fingerprint
        note.headline = headline
    rest.write(view.agent, note)


def _tidy_up(store: Store) -> None:
    """Housekeeping. git is never run under the write lock."""
    with suppress(HolonError, OSError):
        retention.collect_if_due(store, clock.now())
    if store.agent.worktrees.exists():
        for path in worktrees.leftovers(store.view()):
            worktrees.remove_if_clean(path)
    try:
        auto_commit.commit_own_changes(store)
    except HolonError as error:
        if str(error) != store.ledger.commits.failure:
            with store.change() as change:
                change.record(Committed(failure=str(error)))


def _take_turn(change: Change) -> bool:
    """Begin a turn, or resume the open one. We hold the run lock, so one that was not paused has lost its runner."""
    turn = change.ledger.turn
    if change.ledger.control.is_halted:
        return False
    if turn is None:
        return turns.begin(change)
    if turn.setbacks.paused and turn.setbacks.paused.retry_at and turn.setbacks.paused.retry_at > change.now:
        return False
    change.record(Resumed(crashed=turn.setbacks.paused is None))
    return True


def _run(run: Run) -> None:
    """Step until the turn is ended, paused or taken from us: each of these raises TurnLost."""
    while True:
        if run.turn.setbacks.crashes >= MOST_CRASHES:
            name = run.agent.name
            remedy = f"see what it last did with `holon tail --agent {name}`, then type `holon agent start {name}`"
            with run.changing() as change:
                parking.park(change, f"the turn crashed {MOST_CRASHES} times in a row", remedy)
        elif run.signals.leaving:
            with run.changing() as change:
                change.record(Paused(reason="the runner was told to leave"))
        else:
            _step(run)


def _step(run: Run) -> None:
    try:
        settings = config.read_settings(run.agent)
        if (job := run.turn.job) and job.model:
            timer = run.store.timers.records.get(job.timer)  # its model may have been mended since it fired
            settings = replace(
                settings, agent=replace(settings.agent, model=(timer and timer.model) or job.model, command=[])
            )
        if settings.agent.command:
            from holon.runtime.command_engine import step
        else:
            from holon.runtime.model_engine import step
        children.tend(run.store)
        workspaces.prepare(run.store)
        step(run, settings)
    except Interrupted:
        run.store.view()
    except HolonError as error:  # no model, no key, or settings that cannot be read
        with run.changing() as change:
            parking.park(change, str(error))
    except OSError as error:
        with run.changing() as change:
            parking.retry_later(change, explain(error))
