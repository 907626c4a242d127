"""Stopping and starting an agent, aborting its turn, and resetting its history."""

from holon.core import entries as e
from holon.core.actors import Actor
from holon.core.records import Values
from holon.home.store import Change, Store, View
from holon.work import children, control, messages, tasks, workspaces
from holon.work.changes import changing, is_first_time, once


def stop(actor: Actor, store: Store, key: str | None = None) -> None:
    with changing(store, actor) as change:
        if is_first_time(change, key):
            control.stop(change)
    children.tend(store)


def start(actor: Actor, store: Store, key: str | None = None) -> None:
    with changing(store, actor) as change:
        actor.require_operator("start an agent")
        turn = change.ledger.turn
        if is_first_time(change, key) and (change.ledger.control.is_halted or (turn and turn.state == "paused")):
            control.start(change, by_operator=True)
    children.tend(store)


def abort(actor: Actor, store: Store, key: str | None = None) -> bool:
    """End the open turn, and give up the waits that belong to no item. Returns whether there was either."""

    def end(change: Change) -> Values:
        own_waits = list(change.ledger.waits)
        for waiting in own_waits:
            change.record(e.AgentWaits(job=waiting.job, dropped=True))
        return {"aborted": control.abort_turn(change) or bool(own_waits)}

    with changing(store, actor) as change:
        actor.require_operator("abort a turn")
        return bool(once(change, key, end)["aborted"])


def reset(actor: Actor, store: Store) -> bool:
    """Returns whether that ended a turn."""
    with changing(store, actor) as change:
        actor.require_operator("reset an agent")
        return control.reset(change)


def ask_for_wake(actor: Actor, store: Store) -> None:
    with changing(store, actor):
        store.agent.ring()


def move_engine_if_astray(actor: Actor, store: Store) -> str | None:
    """A program that edits files by itself does so where it was started. If it has taken up an item that is
    somewhere else, it is stopped, and the turn starts it again there. Gives the task that was stopped."""
    if actor.name != store.agent.name or not _is_astray(store.view()):
        return None
    with changing(store, actor) as change:
        if not (change.ledger.turn and _is_astray(change)):
            return None
        engine, name = change.ledger.turn.engine, change.ledger.current
        text = (
            f"Your call went through, and WorkItem {name} is current. Its workspace is {workspaces.location(change)}, "
            "so Holon has started you again there. Go on with it, and change files only there."
        )
        note = messages.post(change, "runtime", text, work_item=name)
        change.record(e.Delivered(messages=[note.id]))
        tasks.stop(change, engine, report=False)
    return engine


def _is_astray(view: View) -> bool:
    return workspaces.of_engine(view) not in (None, workspaces.location(view))
