"""A runner's hold on one turn."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from holon.core.ledger.turn import Turn
from holon.home.store import Change, Store
from holon.runtime.signals import Signals
from holon.work.changes import changing


class TurnLost(BaseException):
    """The operator has aborted the turn or stopped the agent. It is no error, so no tool may catch it."""


class Run:
    def __init__(self, store: Store, signals: Signals, turn_id: int, awake_since: datetime) -> None:
        self.store = store
        self.agent = store.agent
        self.signals = signals
        self.turn_id = turn_id
        self.awake_since = awake_since

    @property
    def turn(self) -> Turn:
        turn = self.store.ledger.turn
        if turn is None or turn.id != self.turn_id or turn.setbacks.paused:
            raise TurnLost
        return turn

    @contextmanager
    def changing(self) -> Iterator[Change]:
        """A change, as long as the turn is still ours."""
        with changing(self.store) as change:
            _ = self.turn
            yield change
