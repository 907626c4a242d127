"""A runner's hold on one turn."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from holon.core.actors import RUNTIME, Actor
from holon.core.errors import HolonError
from holon.core.ledger.turn import Turn
from holon.home.store import Change, Store
from holon.runtime.signals import Signals
from holon.system import locks
from holon.work.changes import changing


class TurnTaken(BaseException):
    """In the middle of a step, the operator has aborted the turn or stopped the agent. No tool may catch this."""


class Run:
    def __init__(self, store: Store, signals: Signals, turn_id: int, awake_since: datetime) -> None:
        self.store = store
        self.agent = store.agent
        self.signals = signals
        self.turn_id = turn_id
        self.awake_since = awake_since
        self.last_change: Change | None = None

    @property
    def has_turn(self) -> bool:
        turn = self.store.ledger.turn
        return turn is not None and turn.id == self.turn_id and turn.state != "paused"

    @property
    def turn(self) -> Turn:
        if self.store.ledger.turn is None or not self.has_turn:
            raise TurnTaken
        return self.store.ledger.turn

    @contextmanager
    def changing(self, actor: Actor = RUNTIME) -> Iterator[Change]:
        """A change, as long as the turn is still ours."""
        if locks.is_lost(self.agent.run_lock) and self.agent.path.is_dir():  # another runner may have it by now
            raise HolonError("its files were replaced during its turn; the next wake goes on from the new ones")
        with changing(self.store, actor) as change:
            if is_ours := self.has_turn:
                yield change
        self.last_change = change
        if not is_ours:  # only now, so that a stop file which this change has noticed is on record
            raise TurnTaken
