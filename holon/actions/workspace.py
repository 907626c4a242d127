"""Showing what an agent has changed in a workspace, and taking it back."""

from contextlib import suppress
from pathlib import Path

from holon.core.actors import Actor
from holon.core.errors import HolonError, NotFoundError
from holon.core.ledger.checkpoints import Owner
from holon.core.text import one_line, storable
from holon.home.layout import tilde
from holon.home.store import Store, View
from holon.system.trees.store import TreeStore
from holon.views.base import Info
from holon.views.diffs import Diff, Work, diff_of, find_work
from holon.work import checkpoints, messages, questions, reversal
from holon.work.changes import changing
from holon.work.file_changes import gap_in


class UndoneFile(Info, kw_only=True):
    path: str
    action: reversal.Action
    reason: str | None
    workspace: Path


class Undone(Info, kw_only=True):
    id: str | None  # of the undo, by which it can be undone; None if it changed nothing
    undoes: str
    about: str
    dry_run: bool
    files: list[UndoneFile]
    commits: list[str]  # which stay
    incomplete: str | None

    @property
    def kept(self) -> list[str]:
        """The files that are left to the operator, since later changes are in the way."""
        return [file.path for file in self.files if file.action == "kept"]

    @property
    def is_whole(self) -> bool:
        return not (self.kept or self.incomplete)


def owner_of(usual: Store, wanted: str) -> Store:
    """An item's id is enough, whichever agent has it. Any other name, such as an undo's, is the usual agent's."""
    if not any(item.startswith(wanted) for item in usual.view().items.files):
        with suppress(NotFoundError):
            return questions.find_asker(usual.agent.home, wanted)
    return usual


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
        if not dry_run:
            _require_nobody_at_work(view, wanted)
        if not (work := find_work(view, wanted)).name:
            raise _nothing_to_undo(store)
        workspaces = _existing_workspaces(work)
        planned, label = reversal.plan(TreeStore(store.agent.checkpoints), work.changes), None
        if not dry_run and any(one.action != "kept" for one in planned):
            label = f"undo-{view.ledger.seq}"
            planned = _between_checkpoints(store, [Owner(one, label, undoes=work.name) for one in workspaces], planned)
            _tell_agent(actor, store, work, planned)
    files = [
        UndoneFile(path=storable(one.path), action=one.action, reason=one.reason or None, workspace=one.workspace)
        for one in planned
    ]
    own_gap = gap_in(store.ledger.checkpoints.made_by(label or ""))
    return Undone(
        id=None if own_gap else label,
        undoes=work.name,
        about=work.in_words,
        dry_run=dry_run,
        files=files,
        commits=work.commits,
        incomplete=f"this undo cannot be undone, as {own_gap}" if own_gap else _may_be_more(work),
    )


def _may_be_more(work: Work) -> str | None:
    return f"{work.name} may have changed more, as {work.gap}" if work.gap else None


def _nothing_to_undo(store: Store) -> HolonError:
    return HolonError(f"there is nothing to undo: {store.agent.name} has changed no file that is on record")


def _require_nobody_at_work(view: View, wanted: str | None) -> None:
    """Without a name, the work that is under way may be the very last that changed a file."""
    busy = checkpoints.at_work(view)
    if busy and wanted:
        work = find_work(view, wanted)
        concerned = {change.workspace for change in work.changes}
        busy = {place: owner for place, owner in busy.items() if place in concerned or owner.work_item == work.name}
    if busy:
        name = view.agent.name
        raise HolonError(
            f"{name} is still at work in {tilde(next(iter(busy)))}; wait for it, or type `holon agent stop {name}` "
            f"and stop what `holon task list --agent {name}` shows as running"
        )


def _existing_workspaces(work: Work) -> list[str]:
    workspaces = list(dict.fromkeys(change.workspace for change in work.changes))
    for workspace in workspaces:
        if not Path(workspace).is_dir():
            raise HolonError(
                f"{tilde(workspace)} no longer exists, so nothing can be undone there. "
                "If it was an item's worktree, the work is on the item's branch; delete the branch to discard it"
            )
    return workspaces


def _between_checkpoints(
    store: Store, owners: list[Owner], planned: list[reversal.Reversal]
) -> list[reversal.Reversal]:
    try:
        for owner in owners:
            if trouble := checkpoints.take(store, owner.workspace, owner).trouble:
                raise HolonError(f"nothing was undone, since that could not be undone in turn: {trouble}")
        return reversal.carry_out(TreeStore(store.agent.checkpoints), planned)
    finally:
        checkpoints.hand_over(store)


def _tell_agent(actor: Actor, store: Store, work: Work, done: list[reversal.Reversal]) -> None:
    files = one_line(storable(", ".join(str(one.file) for one in done if one.action != "kept")), 1000)
    is_redo = any(changeset.owner.undoes for changeset in store.ledger.checkpoints.made_by(work.name))
    what = "reversed an earlier undo, so these files are as before it" if is_redo else f"took back {work.in_words}, in"
    with changing(store, actor) as change:
        messages.post(change, "edit", f"The operator {what}: {files}", quiet=True)
