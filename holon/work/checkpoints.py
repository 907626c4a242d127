"""When checkpoints are taken.

A workspace is watched from just before a turn first changes it until that turn ends, and for as long after that as
the work has a task or a check running there. What changes while it is not watched is somebody else's doing.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from holon.core.actors import RUNTIME
from holon.core.entries import Checkpoint
from holon.core.errors import HolonError, explain
from holon.core.ledger.checkpoints import Owner
from holon.core.ledger.tasks import Task
from holon.core.text import storable
from holon.home.layout import tilde
from holon.home.store import Store, View, make_state_folder
from holon.system import locks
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


def bring_up_to_date(store: Store, *, turn_is_over: bool = False) -> None:
    """The same, and a checkpoint of each watched workspace, so that all changes so far are on record."""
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
    entry = Checkpoint(workspace=workspace, by=owner.by if owner else "", work_item=owner.work_item if owner else "")
    watch = store.ledger.checkpoints.watches.get(workspace)
    if watch and watch.trouble and (owner is None or owner == watch.owner):  # there is nothing to compare it with
        entry.trouble = watch.trouble
    else:
        entry.tree, entry.trouble = _tree_of(store.view(), Path(workspace), is_baseline=watch is None)
    with store.change(RUNTIME) as change:
        change.record(entry)
    return entry


def at_work(view: View, *, turn_is_over: bool = False) -> dict[str, Owner]:
    """For each workspace in which something of the agent's is running, whose it is. The open turn comes first."""
    ledger, found = view.ledger, {}
    if not view.settings.checkpoints:
        return {}
    for name, owner in ledger.checkpoints.task_owners.items():
        task = ledger.tasks[name]
        if _is_waited_for(view, task, owner) and not (turn_is_over and task.spec.role == "engine"):
            found[owner.workspace] = owner
    for name, claim in ledger.proofs.claims.items():
        check = ledger.tasks.get(claim.task)
        if check and check.awaits_approval:
            continue
        if workspace := _workspace_of(view, name):
            found[workspace] = Owner(workspace, claim.by, name)
    turn = ledger.turn
    if turn and not turn_is_over and (turn.engine or turn.state in ("asking", "calling")):
        found |= {workspace: owner for workspace, owner in _owners(view).items() if owner.by == ledger.label}
    return found


def _is_waited_for(view: View, task: Task, owner: Owner) -> bool:
    """A server that was left running must not make all that a person does from then on the agent's."""
    if task.is_held:
        return False
    if task.is_stopping or task.spec.role == "engine" or task.inline_until:
        return True
    if not owner.work_item:
        return bool(view.ledger.waits)
    item = view.items.records.get(owner.work_item)
    return item is not None and item.is_open and not (item.asks or item.blocked_by.strip())


def _workspace_of(view: View, work_item: str) -> str:
    try:
        return workspaces.real(view, work_item) if work_item in view.items.records else ""
    except HolonError:  # agent.toml is broken, so its check cannot start either
        return ""


def _owners(view: View) -> dict[str, Owner]:
    return {workspace: watch.owner for workspace, watch in view.ledger.checkpoints.watches.items()}


def _is_settled(view: View) -> bool:
    return _owners(view) == at_work(view)


def _is_idle(store: Store) -> bool:
    """By what the store last read, which spares most wakes a further look at the files."""
    ledger = store.ledger
    return not (ledger.checkpoints.watches or ledger.checkpoints.task_owners or ledger.proofs.claims)


def _tree_of(view: View, workspace: Path, *, is_baseline: bool) -> tuple[str, str]:
    """The tree, or else the trouble."""
    from holon.system.trees import taking
    from holon.system.trees.store import TreeStore

    try:
        tree = taking.take(
            TreeStore(view.agent.checkpoints),
            workspace,
            most_bytes=view.settings.limit("keep_bytes"),
            leave_out=view.agent.home.path.resolve(),
            is_baseline=is_baseline,
        )
    except taking.TooLargeError as error:
        return "", storable(f"{tilde(workspace)} is too large for a checkpoint: {error}")
    except (HolonError, OSError) as error:
        return "", storable(f"the checkpoint of {tilde(workspace)} failed: {explain(error)}")
    return tree, ""
