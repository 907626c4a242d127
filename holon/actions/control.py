"""Stopping and starting an agent, and aborting its turn."""

from holon.core import entries as e
from holon.core.actors import Actor
from holon.home.store import Store
from holon.work import children, control
from holon.work.changes import changing


def stop(actor: Actor, store: Store) -> None:
    with changing(store, actor) as change:
        control.stop(change)
    children.tend(store)


def start(actor: Actor, store: Store) -> None:
    with changing(store, actor) as change:
        actor.require_operator("start an agent")
        turn = change.ledger.turn
        if change.ledger.control.is_halted or (turn and turn.state == "paused"):
            change.record(e.Started(by_operator=True))
    children.tend(store)


def abort(actor: Actor, store: Store) -> bool:
    """End the open turn, and give up the waits that belong to no item. Returns whether there was either."""
    with changing(store, actor) as change:
        actor.require_operator("abort a turn")
        own_waits = list(change.ledger.waits)
        for waiting in own_waits:
            change.record(e.AgentWaits(job=waiting.job, dropped=True))
        return control.abort_turn(change) or bool(own_waits)


def ask_for_wake(actor: Actor, store: Store) -> None:
    with changing(store, actor):
        store.agent.ring()
