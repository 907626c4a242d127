"""What a tool is: a record of its arguments, whose docstring is the description that the model reads."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import ClassVar

from holon.core.actors import Actor
from holon.core.ledger.turn import LARGEST_RESULT
from holon.core.records import Record, Values
from holon.home.store import Change, Store, View
from holon.work import changes

SHORT_FIELDS = 600  # bytes that a result's ids, paths and remarks may take


class Call:
    """The circumstances of one call. Under the same `key`, its effects happen once however often it is made."""

    def __init__(
        self,
        store: Store,
        actor: Actor,
        key: str | None = None,
        changing: Callable[[Actor], AbstractContextManager[Change]] | None = None,
        sleep: Callable[[float], None] = time.sleep,
        precondition: Callable[[View], None] = lambda view: None,
        room: int = LARGEST_RESULT,
        is_the_models: bool = False,
    ) -> None:
        self.store = store
        self.actor = actor
        self.key = key
        self._changing = changing  # a runner's, which first makes sure that the turn is still its own
        self.sleep = sleep
        self.precondition = precondition  # of effects that have not begun
        self.is_the_models = is_the_models  # rather than a script's or another program's
        self.text_room = max(room - SHORT_FIELDS, room // 2)  # in bytes of a request, for the result's long text

    def changing(self) -> AbstractContextManager[Change]:
        return self._changing(self.actor) if self._changing else changes.changing(self.store, self.actor)

    def once(self, act: Callable[[Change], Values]) -> Values:
        with self.changing() as change:
            if self.key not in change.ledger.effects.results:
                self.precondition(change)
            return changes.once(change, self.key, act)


class Tool(Record, frozen=True, kw_only=True):
    changes_files: ClassVar[bool] = False  # whether it may change the workspace, so that a checkpoint comes first
    is_listed: ClassVar[bool] = True  # to the built-in loop's model; false if the state block says as much
    blank_is_meant: ClassVar[tuple[str, ...]] = ("yield_time_ms", "offset")  # where 0 or "" is not the default
    blank_clears: ClassVar[tuple[str, ...]] = ()  # unless other blanks in the call show that they are all fillers

    def run(self, call: Call) -> Values:
        """Most tools are one atomic change; those that read, wait or touch the workspace override this."""
        return call.once(self.change)

    def change(self, change: Change) -> Values:
        raise TypeError(f"{type(self).__name__} defines neither run nor change")
