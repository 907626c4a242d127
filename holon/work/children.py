"""Child agents. To its parent a child is a task; `tend` does for it what a keeper does for a command."""

from pathlib import Path

import msgspec

from holon.core.actors import RUNTIME
from holon.core.briefs import Account
from holon.core.callback_tokens import hidden
from holon.core.checks import require_command
from holon.core.entries import Child, TaskStarted, TaskStatus
from holon.core.errors import HolonError
from holon.core.names import ephemeral_name, new_id, slot_in
from holon.core.text import one_line
from holon.home import config, skeleton, templates
from holon.home.layout import Agent
from holon.home.store import Change, Store
from holon.system import clock, durable, locks
from holon.tasks.control import Keeper, TaskState
from holon.work import checkpoints, control, items, messages, workspaces, worktrees
from holon.work.changes import changing

LONGEST_OBJECTIVE = 30_000


def spawn(change: Change, objective: str, template: str, workspace_mode: str, verify: str) -> TaskStarted:
    """Journal the intent. The child's name is part of it, so that no crash can make a second one."""
    parent, settings = change.agent, config.read_settings(change.agent)
    if len(messages.check_text(objective)) > LONGEST_OBJECTIVE:
        raise HolonError(f"initial_message is over {LONGEST_OBJECTIVE} characters; put the bulk in a file, and name it")
    if len(config.lineage(parent)) > (depth := settings.limit("max_spawn_depth")):
        raise HolonError(f"children may be {depth} deep at most (limits.max_spawn_depth); do the work yourself")
    if len(change.ledger.tasks_in_role("child")) >= (most := settings.limit("max_children")):
        raise HolonError(f"{most} children are running (limits.max_children); wait for one to end")
    if config.read_agent_config(templates.find(parent.home, template)).command and not settings.agent.command:
        raise HolonError(f"template {template!r} runs a program, outside your limits; choose one that uses a model")
    if workspace_mode == "worktree" and settings.agent.permissions.sandbox:
        raise HolonError("a sandboxed agent's children cannot have worktrees; use the shared workspace")
    require_command(verify)
    slot = slot_in(parent.name)
    name = ephemeral_name(slot, objective) if slot else new_id(objective)
    spec = TaskStarted(
        id=name,
        role="child",
        summary=one_line(objective),
        argv=[f"agent {name}"],
        workdir=str(workspaces.directory(change)),
        output_bytes=0,
        work_item=change.ledger.current,
        workspace=workspaces.real(change),
        child=Child(objective, template, workspace_mode, verify),
    )
    if workspace_mode == "worktree":
        worktrees.check_project(Path(spec.workdir), parent)
    change.record(spec)
    return spec


def tend(store: Store) -> None:
    """Bring each running child into line with its parent, and note its end. It takes their locks, so hold none."""
    for name in store.ledger.tasks_in_role("child"):
        keeper, child, task = Keeper(store.agent, name), Agent(store.agent.home, name), store.ledger.tasks[name]
        with locks.short_lock(keeper.folder / "tending.lock"):
            if not keeper.state().is_running:
                continue
            if not (keeper.folder / "spawned").exists():
                _create(store.agent, child, task.spec)
                durable.write(keeper.folder / "spawned", b"")
            if child.path.is_dir():
                _direct(Store(child), stopped=store.ledger.control.stopped, called_off=task.is_stopping)
            _note_end(keeper, child)


def tell_parent(agent: Agent) -> None:
    """Only a hint: a driver's next look at the parent would see the child's files change."""
    try:
        parents = config.lineage(agent)[1:2]
    except HolonError:
        return
    for parent in parents:
        if agent.brief(agent.name).exists() and Keeper(parent, agent.name).state().is_running:
            parent.ring()


def _create(parent: Agent, child: Agent, spec: TaskStarted) -> None:
    assert spec.child
    settings = {"parent": parent.name, "workspace": spec.workdir, "workspace_mode": spec.child.workspace_mode}
    wanted = templates.available(parent.home).get(spec.child.template)
    template = wanted or templates.find(parent.home, templates.DEFAULT_TEMPLATE)
    check = {"verify": spec.child.verify, "verify_set_by": "parent"} if spec.child.verify else {}
    job = {"objective": spec.child.objective, "plan_status": "ready", **check}
    with parent.home.lock("setup"):
        if not child.path.exists():
            skeleton.build(child, template, settings, only_job=hidden(job))


def _direct(store: Store, *, stopped: bool, called_off: bool) -> None:
    view, name = store.view(), store.agent.name
    must_end = called_off and name in view.items.records and view.items.records[name].is_open
    must_stop = stopped and not view.ledger.control.stopped
    may_start = not stopped and view.ledger.control.stopped_with_parent
    if must_end or must_stop or may_start:
        checkpoints.bring_up_to_date(store)
        with changing(store, RUNTIME) as change:
            if must_end:
                control.abort_turn(change)
                items.finish(change, name, "cancelled", Account("Its parent called it off."))
            if must_stop:
                control.stop(change, with_parent=True)
            if may_start:
                control.start(change)
        tend(store)


def _note_end(keeper: Keeper, child: Agent) -> None:
    view = Store(child).view()
    item = view.items.get(child.name)
    if (item and item.is_open) or child.name in view.items.unreadable or view.ledger.effects.unapplied:
        return
    status: TaskStatus = "interrupted" if item is None or item.state == "open" else item.state
    remark = "" if item else "the child or its WorkItem was deleted"
    durable.write(keeper.folder / "output.0", (view.items.brief(child.name) or "").encode())
    state = TaskState(status, remark=remark, ended_at=clock.now().timestamp(), spent=view.ledger.spending.ever)
    durable.write(keeper.folder / "exit.json", msgspec.json.encode(state))
