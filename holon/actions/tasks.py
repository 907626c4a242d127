"""Starting a command, writing to it, and stopping it."""

from holon.core.actors import Actor
from holon.core.records import Values
from holon.home.store import Change, Store
from holon.views.tasks import TaskInfo, one_task
from holon.work import checkpoints, children, tasks, workspaces
from holon.work.changes import changing, once


def run(actor: Actor, store: Store, command: tasks.Command, key: str | None = None) -> TaskInfo:
    """The operator's own command is not held to the agent's permissions."""

    def start(change: Change) -> Values:
        return {"id": tasks.run(change, command, by_operator=not actor.is_agent)}

    actor.require_may_change(store.agent.name)
    workspaces.prepare(store)
    if actor.is_agent:
        checkpoints.before_change(store)
    with changing(store, actor) as change:
        name = once(change, key, start)["id"]
    return one_task(store.agent, name)


def feed(actor: Actor, store: Store, wanted: str, text: str, *, close: bool) -> str:
    with changing(store, actor) as change:
        return tasks.feed(change, wanted, text, close=close)


def stop(actor: Actor, store: Store, wanted: str) -> TaskInfo:
    """Returns once it has ended. The agent is told."""
    with changing(store, actor) as change:
        name = tasks.find(store.agent, wanted)
        tasks.stop(change, name, report=True)
    children.tend(store)
    tasks.await_stop(store.agent, name)
    return one_task(store.agent, name)
