"""When checkpoints are taken.

A workspace is watched from just before a turn first changes it until that turn ends, and for as long after that as
the work awaits a task or a check there. What changes while it is not watched is somebody else's doing.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from holon.core.actors import RUNTIME
from holon.core.entries import Checkpoint
from holon.core.errors import HolonError, explain
from holon.core.ledger.checkpoints import Owner
from holon.core.ledger.tasks import Task
from holon.core.masking import masked
from holon.core.text import storable
from holon.home.layout import tilde
from holon.home.store import Store, View, make_state_folder
from holon.system import locks
from holon.tasks.control import Keeper
from holon.work import workspaces


def before_change(store: Store) -> None:
    """Before a tool or an engine that may change the workspace. Work with neither a turn nor an item has none."""
    view = store.view()
    if not (view.settings.checkpoints and (view.ledger.turn or view.ledger.current)):
        return
    workspace, label = workspaces.real(view), view.ledger.label
    watch = view.ledger.checkpoints.watches.get(workspace)
    if watch and watch.owner.by == label and view.ledger.current in ("", watch.owner.work_item):
        return
    with holding(store):
        take(store, workspace, Owner(workspace, label, view.ledger.current))


def settle(store: Store) -> None:
    """Begin and end watches, to match what is running now."""
    if _is_idle(store) or _is_settled(store.view()):
        return
    with holding(store):
        hand_over(store)


def after_checks(store: Store) -> None:
    """A check that has ended is judged only once what changed while it ran is on record."""
    if any(claim.awaits_checkpoint for claim in store.ledger.proofs.claims.values()):
        bring_up_to_date(store)


def bring_up_to_date(store: Store, *, turn_is_over: bool = False) -> None:
    """Settle, and take a checkpoint of each watched workspace, so that all changes so far are on record."""
    if not _is_idle(store):
        with holding(store):
            hand_over(store, turn_is_over=turn_is_over, everywhere=True)


@contextmanager
def holding(store: Store) -> Iterator[None]:
    """The store of checkpoints, which one process uses at a time."""
    make_state_folder(store.agent)
    with locks.short_lock(store.agent.checkpoints_lock):
        yield


def hand_over(store: Store, *, turn_is_over: bool = False, everywhere: bool = False) -> None:
    view = store.view()
    present, wanted = _owners(view), at_work(view, turn_is_over=turn_is_over)
    for workspace in present | wanted:
        if everywhere or present.get(workspace) != wanted.get(workspace):
            take(store, workspace, wanted.get(workspace))


def take(store: Store, workspace: str, owner: Owner | None) -> Checkpoint:
    """One that cannot be had holds up no work: the reason is journalled in its place, and the brief gives it."""
    from holon.system.trees import repository

    entry = Checkpoint(workspace=workspace, file_time=_file_time(store))
    if owner:
        entry.by, entry.work_item, entry.undoes = owner.by, owner.work_item, owner.undoes
    watch = store.ledger.checkpoints.watches.get(workspace)
    if watch and watch.start.trouble and (owner is None or owner == watch.owner):  # it has nothing to be compared with
        entry.trouble = watch.start.trouble
    else:
        _add_tree(entry, store.view(), watch.start if watch else None)
    reflog_bytes = watch.start.reflog_bytes if watch else None
    entry.reflog_bytes, entry.commits = repository.commits_since(Path(workspace), reflog_bytes)
    with store.change(RUNTIME) as change:
        entry.commits = masked(change.provider_keys, entry.commits)
        change.record(entry)
    return entry


def at_work(view: View, *, turn_is_over: bool = False) -> dict[str, Owner]:
    """For each workspace in which something of the agent's is running, whose it is. The open turn comes first."""
    ledger, found = view.ledger, {}
    if not view.settings.checkpoints:
        return {}
    for name, owner in ledger.checkpoints.task_owners.items():
        task = ledger.tasks[name]
        if _is_running(view, task) and _is_awaited(view, task, owner):
            found[owner.workspace] = owner
    for name, claim in ledger.proofs.claims.items():
        if (check := ledger.tasks.get(claim.task)) and _is_running(view, check):
            found[check.spec.workspace] = Owner(check.spec.workspace, claim.by, name)
    turn = ledger.turn
    if turn and not turn_is_over and (turn.engine or turn.state in ("asking", "calling")):
        found |= {workspace: owner for workspace, owner in _owners(view).items() if owner.by == ledger.label}
    return found


def _is_running(view: View, task: Task) -> bool:
    return not task.is_held and Keeper(view.agent, task.spec.id).state().is_running


def _is_awaited(view: View, task: Task, owner: Owner) -> bool:
    """A server that was left running must not make all that a person does from then on the agent's."""
    if task.is_stopping or task.spec.role == "engine" or task.inline_until:
        return True
    if not owner.work_item:
        return any(own.wait and own.wait.wake == "task_result" for own in view.ledger.waits)
    item = view.items.records.get(owner.work_item)
    if item is None or not item.is_open or item.asks or item.blocked_by.strip():
        return False
    if item.wait is None:  # its next turn is about to begin
        return not view.ledger.control.is_halted
    awaited = view.ledger.tasks.get(item.wait.resource) if item.waits_for("task_result") else None
    return awaited is not None and not awaited.is_held


def _owners(view: View) -> dict[str, Owner]:
    return {workspace: watch.owner for workspace, watch in view.ledger.checkpoints.watches.items()}


def _is_settled(view: View) -> bool:
    return _owners(view) == at_work(view)


def _is_idle(store: Store) -> bool:
    """By what the store last read, which spares most wakes a further look at the files."""
    ledger = store.ledger
    return not (ledger.checkpoints.watches or ledger.checkpoints.task_owners or ledger.proofs.claims)


def _file_time(store: Store) -> int:
    """Files are stamped by a coarser clock than the one that tells the time."""
    os.utime(store.agent.checkpoints_lock)
    return store.agent.checkpoints_lock.stat().st_mtime_ns


def _add_tree(entry: Checkpoint, view: View, last: Checkpoint | None) -> None:
    from holon.system.trees import newcomers, taking
    from holon.system.trees.store import TreeStore

    trees, workspace, home = TreeStore(view.agent.checkpoints), Path(entry.workspace), view.agent.home.path.resolve()
    try:
        most_bytes = view.settings.limit("keep_bytes")
        tree = taking.take(trees, workspace, most_bytes=most_bytes, leave_out=home, is_baseline=last is None)
        if last and last.tree:
            entry.before = newcomers.amend(trees, workspace, last.tree, tree, last.file_time)
        entry.tree = tree
    except taking.TooLargeError as error:
        entry.trouble = storable(f"{tilde(workspace)} is too large for a checkpoint: {error}")
    except (HolonError, OSError) as error:
        entry.trouble = storable(f"the checkpoint of {tilde(workspace)} failed: {explain(error)}")
