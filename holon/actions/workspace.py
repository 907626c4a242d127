"""Showing what an agent has changed in a workspace, and taking it back."""

from pathlib import Path

from holon.core.actors import Actor
from holon.core.errors import HolonError
from holon.core.ledger.checkpoints import Owner
from holon.core.text import one_line, storable
from holon.home.layout import tilde
from holon.home.store import Store, View
from holon.system.trees.store import TreeStore
from holon.views.base import Info
from holon.views.diffs import Diff, Work, diff_of, find_work
from holon.work import checkpoints, messages, reversal
from holon.work.changes import changing


class UndoneFile(Info, kw_only=True):
    path: str
    action: reversal.Action
    reason: str | None
    workspace: Path


class Undone(Info, kw_only=True):
    id: str | None  # of the undo, by which it can be undone; None if it changed nothing
    undoes: str
    dry_run: bool
    files: list[UndoneFile]
    incomplete: str | None


def diff(store: Store, wanted: str | None, *, only_sizes: bool) -> Diff:
    """With the changes of work that is still under way."""
    store.view()
    checkpoints.bring_up_to_date(store)
    view = store.view()
    return diff_of(view, find_work(view, wanted), only_sizes=only_sizes)


def undo(actor: Actor, store: Store, wanted: str | None, *, dry_run: bool) -> Undone:
    """The undo is itself a change between two checkpoints. If it is cut off, the same command finishes it."""
    actor.require_operator("undo work")
    if not store.view().ledger.seq:
        find_work(store.view(), wanted)
        raise _nothing_to_undo(store)
    with checkpoints.holding(store):
        checkpoints.hand_over(store, everywhere=dry_run)
        view = store.view()
        _require_nobody_at_work(view, wanted, dry_run=dry_run)
        if not (work := find_work(view, wanted)).name:
            raise _nothing_to_undo(store)
        workspaces = _existing_workspaces(work)
        planned, label = reversal.plan(TreeStore(store.agent.checkpoints), work.changes), None
        if not dry_run and any(one.action != "kept" for one in planned):
            label = f"undo-{view.ledger.seq}"
            planned = _between_checkpoints(store, workspaces, label, planned)
            _tell_agent(actor, store, work, planned)
    files = [
        UndoneFile(path=storable(one.path), action=one.action, reason=one.reason or None, workspace=one.workspace)
        for one in planned
    ]
    return Undone(id=label, undoes=work.name, dry_run=dry_run, files=files, incomplete=work.gap or None)


def _nothing_to_undo(store: Store) -> HolonError:
    return HolonError(f"there is nothing to undo: {store.agent.name} has changed no file that is on record")


def _require_nobody_at_work(view: View, wanted: str | None, *, dry_run: bool) -> None:
    """Without a name, the work that is under way may be the very last that changed a file."""
    busy = checkpoints.at_work(view)
    if dry_run or not busy:
        return
    if (
        wanted is None
        or any(change.workspace in busy for change in find_work(view, wanted).changes)
        or any(owner.work_item.startswith(wanted) for owner in busy.values())
    ):
        name = view.agent.name
        raise HolonError(
            f"{name} is still at work in {tilde(next(iter(busy)))}; wait for it, or type `holon agent stop {name}` "
            f"and stop what `holon task list --agent {name}` shows as running"
        )


def _existing_workspaces(work: Work) -> list[str]:
    workspaces = list(dict.fromkeys(change.workspace for change in work.changes))
    for workspace in workspaces:
        if not Path(workspace).is_dir():
            remedy = "create it again; or if it was a worktree, the work is on its branch, so delete that"
            raise HolonError(f"{tilde(workspace)} is gone; {remedy}")
    return workspaces


def _between_checkpoints(
    store: Store, workspaces: list[str], label: str, planned: list[reversal.Reversal]
) -> list[reversal.Reversal]:
    try:
        for workspace in workspaces:
            if trouble := checkpoints.take(store, workspace, Owner(workspace, label)).trouble:
                raise HolonError(f"nothing was undone, since that could not be undone in turn: {trouble}")
        return reversal.carry_out(planned)
    finally:
        checkpoints.hand_over(store)


def _tell_agent(actor: Actor, store: Store, work: Work, done: list[reversal.Reversal]) -> None:
    paths = one_line(storable(", ".join(one.path for one in done if one.action != "kept")), 500)
    with changing(store, actor) as change:
        messages.post(change, "edit", f"The operator took back what {work.name} changed in: {paths}", quiet=True)
