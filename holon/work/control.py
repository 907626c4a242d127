"""Taking a turn from its runner, by stopping the agent, aborting the turn or resetting the history."""

import signal
from functools import partial

from holon.core.entries import HistoryReset, Started, Stopped
from holon.home.store import Change
from holon.system import locks
from holon.work import tasks, turns

LOOK_UP = signal.SIGURG  # makes a runner look at the journal; any other process ignores it


def stop(change: Change, *, with_parent: bool = False) -> None:
    """Hold the agent until `start`. Its turn is kept where it stands, and its tasks run on."""
    if not change.ledger.control.stopped:
        change.record(Stopped(with_parent=with_parent))
    if change.ledger.turn and change.ledger.turn.engine:
        tasks.stop(change, change.ledger.turn.engine, report=False)
    _interrupt_runner(change)


def abort_turn(change: Change) -> bool:
    if aborted := turns.abort(change):
        _go_on(change)
    return aborted


def reset(change: Change) -> bool:
    """Begin the history afresh. Returns whether a turn was open, which ends; its item goes on in the next."""
    if had_turn := change.ledger.turn is not None:
        turns.cut_short(change, "the agent was reset")
    change.record(HistoryReset())
    _go_on(change)
    return had_turn


def _go_on(change: Change) -> None:
    if change.ledger.control.parked and not change.ledger.control.stopped:
        change.record(Started())
    _interrupt_runner(change)


def _interrupt_runner(change: Change) -> None:
    change.afterwards.append(partial(locks.signal_holder, change.agent.run_lock, LOOK_UP))
