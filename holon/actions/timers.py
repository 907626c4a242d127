"""Creating, pausing, resuming, cancelling and firing a timer."""

from holon.core.actors import Actor
from holon.core.timers import Timer
from holon.home.store import Store
from holon.views.timers import TimerInfo, one_timer
from holon.work import firings, timers
from holon.work.changes import changing, once


def create(actor: Actor, store: Store, timer: Timer, key: str | None = None) -> tuple[str, TimerInfo | None]:
    """Gives its id, and the timer itself unless it was made earlier under this key and has been deleted since."""
    with changing(store, actor) as change:
        name = once(change, key, lambda change: {"id": timers.create(change, timer)})["id"]
    return name, one_timer(change, name) if change.timers.get(name) else None


def cancel(actor: Actor, store: Store, wanted: str) -> TimerInfo:
    with changing(store, actor) as change:
        name = timers.cancel(change, wanted)
    return one_timer(change, name)


def pause(actor: Actor, store: Store, wanted: str) -> TimerInfo:
    with changing(store, actor) as change:
        name = timers.pause(change, wanted)
    return one_timer(change, name)


def resume(actor: Actor, store: Store, wanted: str) -> TimerInfo:
    with changing(store, actor) as change:
        name = timers.resume(change, wanted)
    return one_timer(change, name)


def fire(actor: Actor, store: Store, wanted: str, key: str | None = None) -> TimerInfo:
    with changing(store, actor) as change:
        once(change, key, lambda change: {"id": firings.fire_by_hand(change, wanted)})
        name = change.timers.find(wanted)
    return one_timer(change, name)
