"""Renaming an agent. One rename of its directory decides it, and the next change does the rest, even after a crash."""

import shlex
import time

from holon.admin.agents import require_made, require_unused
from holon.core.actors import Actor
from holon.core.errors import HolonError
from holon.core.ledger.tasks import Task
from holon.core.names import check_name
from holon.home import formats, identity
from holon.home.layout import Agent
from holon.home.store import Store, View, make_state_folder
from holon.system import durable, locks
from holon.tasks.control import Keeper
from holon.work import notices, outbox
from holon.work.changes import changing

PATIENCE = 10  # seconds, for a runner that is leaving, a hook or a check


def rename(actor: Actor, store: Store, name: str) -> Agent:
    actor.require_operator("rename an agent")
    renamed = Agent(store.agent.home, check_name("an agent", name))
    require_made(store.agent)
    require_unused(renamed)
    formats.migrate(renamed.home)
    deadline = time.monotonic() + PATIENCE
    while busy_with := _move_unless_busy(store, renamed):
        if time.monotonic() > deadline:
            raise HolonError(f"{store.agent.name} is busy with {busy_with}; try again when that has ended")
        time.sleep(0.05)
    with changing(Store(renamed), actor) as change:
        outbox.ask_again(change, (notice for notice in notices.shown(change, ()) if notice.is_waiting))
        renamed.ring()
    return renamed


def _move_unless_busy(store: Store, renamed: Agent) -> str | None:
    """Whatever runs knows the agent by its name and its path, so nothing may."""
    agent = store.agent
    make_state_folder(agent)
    with locks.lifetime_lock(agent.run_lock) as is_ours, store.held():
        _require_no_lasting_work(view := View(store), has_runner=not is_ours)
        if not is_ours:
            return "a wake"
        if running := _running(view):
            return f"its {running[0].spec.role} ({running[0].spec.summary})"
        identity.record_name(agent)
        with agent.home.lock("setup"):
            require_unused(renamed)
            agent.path.rename(renamed.path)
            durable.sync_folder(agent.home.agents)
    return None


def _require_no_lasting_work(view: View, *, has_runner: bool) -> None:
    agent, name, parent = view.agent, shlex.quote(view.agent.name), view.settings.agent.parent
    if has_runner and view.ledger.turn and view.ledger.turn.state != "paused":
        raise HolonError(f"{agent.name} is in a turn; wait for its end, or type `holon agent stop {name}` first")
    for task in _running(view):
        if task.role.is_the_agents and not task.is_stopping:
            stopping = f"holon task stop --agent {name} {task.spec.id}"
            raise HolonError(f"task {task.spec.id} of {agent.name} has not ended; wait for it, or type `{stopping}`")
    if parent and (keeper := Keeper(Agent(agent.home, parent), agent.name)).state().is_running:
        raise HolonError(f"{agent.name} is still working for {keeper.agent.name}; rename it when that has ended")


def _running(view: View) -> list[Task]:
    return [task for name, task in view.ledger.tasks.items() if Keeper(view.agent, name).state().is_running]
