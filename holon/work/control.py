"""Taking a turn from its runner, by stopping the agent, aborting the turn or resetting the history."""

import os
import signal
from functools import partial

from holon.core.entries import HistoryReset, Started, StopMarked, Stopped
from holon.core.errors import HolonError
from holon.core.ledger import Ledger
from holon.home.layout import Agent, tilde
from holon.home.store import Change
from holon.system import locks
from holon.work import tasks, turns

LOOK_UP = signal.SIGURG  # makes a runner look at the journal; any other process ignores it


def stop(change: Change, *, with_parent: bool = False) -> None:
    """Hold the agent until `start`. Its turn is kept where it stands, and its tasks run on."""
    if not change.ledger.control.stopped or change.ledger.control.stopped_by_file:
        change.record(Stopped(with_parent=with_parent))
    if not os.path.lexists(change.agent.stop_file) and os.access(change.agent.path, os.W_OK):
        change.record(StopMarked(is_stopped=True))
    _halt_turn(change)


def start(change: Change, *, by_operator: bool = False) -> None:
    change.record(Started(by_operator=by_operator))
    if change.agent.stop_file.is_file():
        if not os.access(change.agent.path, os.W_OK):
            remedy = f"make {tilde(change.agent.path)} writable"
            raise HolonError(f"{tilde(change.agent.stop_file)} holds the agent, and you cannot remove it; {remedy}")
        change.record(StopMarked(is_stopped=False))


def is_stopped(agent: Agent, ledger: Ledger) -> bool:
    """Only `start` ends a stop that was given here, so that no stash or checkout sets the agent going."""
    return agent.stop_file.is_file() or (ledger.control.stopped and not ledger.control.stopped_by_file)


def follow_stop_file(change: Change) -> None:
    """It may have come or gone by git, or by hand."""
    if is_stopped(change.agent, change.ledger) == change.ledger.control.stopped:
        return
    if change.ledger.control.stopped:
        change.record(Started())
    else:
        change.record(Stopped(by_file=True))
        _halt_turn(change)


def _halt_turn(change: Change) -> None:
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
