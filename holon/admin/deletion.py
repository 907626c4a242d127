"""Deleting an agent, and all that it has running."""

import os
from pathlib import Path

from holon.core.actors import Actor
from holon.core.errors import HolonError, explain
from holon.home import spending
from holon.home.layout import Agent, scan, tilde
from holon.home.store import Store
from holon.system import durable, locks
from holon.work import children, control, tasks, worktrees
from holon.work.changes import changing


def delete(actor: Actor, store: Store) -> None:
    actor.require_operator("delete an agent")
    with changing(store, actor) as change:
        control.stop(change)
        running = list(change.ledger.tasks)
        for name in running:
            tasks.stop(change, name, report=False)
    children.tend(store)
    for name in running:
        tasks.await_stop(store.agent, name)
    if kept := [entry.path for entry in scan(store.agent.worktrees) if not worktrees.remove_if_clean(Path(entry.path))]:
        raise HolonError(f"{kept[0]} holds uncommitted work, so the agent is only stopped; commit or remove that first")
    _remove(store.agent)


def delete_several(actor: Actor, stores: list[Store]) -> dict[str, str | None]:
    """Gives, by name, why each is still there. One that cannot be deleted holds up no other."""
    actor.require_operator("delete an agent")
    refusals: dict[str, str | None] = dict.fromkeys(store.agent.name for store in stores)
    for store in stores:
        try:
            delete(actor, store)
        except (HolonError, OSError) as error:
            refusals[store.agent.name] = explain(error)
    return refusals


def _remove(agent: Agent) -> None:
    """Delete the directory of an agent that has been stopped, once its runner has left."""
    locks.await_release(agent.run_lock)
    spending.rescue(agent)
    if agent.path.is_symlink():
        durable.remove(agent.path)
        return
    doomed = agent.path.rename(agent.path.with_name(f".{agent.name}.{os.getpid()}.deleted"))
    durable.sync_folder(agent.home.agents)
    durable.remove_tree(doomed)
    if doomed.exists():
        cause = f"agent {agent.name!r} is gone, but some of its files could not be removed, perhaps another user's"
        raise HolonError(f"{cause}; remove {tilde(doomed)} by hand")
