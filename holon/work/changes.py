"""The way in for every operation that changes an agent."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from holon.core.actors import RUNTIME, Actor
from holon.core.entries import HookOwed, Remembered
from holon.core.records import Values
from holon.home import skeleton
from holon.home.store import Change, Store
from holon.work import hand_edits, hooks, notices


@contextmanager
def changing(store: Store, actor: Actor, *, by_anyone: bool = False) -> Iterator[Change]:
    """A change that starts from the files as people have left them. An agent may change only itself, as a rule."""
    if not by_anyone:
        actor.require_may_change(store.agent.name)
    # A wake whose home has just been moved must not build a new one in its place.
    first_use = nullcontext() if actor == RUNTIME else skeleton.made_on_first_use(store.agent)
    with first_use, store.change(actor) as change:
        hand_edits.notice(change)
        if change.entries:  # now, so that the block cannot mistake a question that an edit has settled for an open one
            notices.review(change)
        reviewed = len(change.entries)
        yield change
        if len(change.entries) > reviewed:
            notices.review(change, reviewed)
        if any(isinstance(entry, HookOwed) for entry in change.entries):
            reviewed = len(change.entries)
            hooks.see_to(change)
            notices.review(change, reviewed)


def once(change: Change, key: str | None, act: Callable[[Change], Values]) -> Values:
    """Do `act`, unless it was done under this key before; either way, return what it gave."""
    if key in change.ledger.effects.results:
        return change.ledger.effects.results[key]
    result = act(change)
    if key:
        change.record(Remembered(key=key, value=result))
    return result


def is_first_time(change: Change, key: str | None) -> bool:
    """The same, for an act that gives nothing."""
    is_new = key not in change.ledger.effects.results
    once(change, key, lambda _: {})
    return is_new
