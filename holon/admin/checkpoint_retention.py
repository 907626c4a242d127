"""Letting old checkpoints go. They have `keep_days` and `keep_bytes` to themselves, and open work's are spared."""

from holon.core.actors import RUNTIME
from holon.core.entries import CheckpointsExpired
from holon.core.ledger.checkpoints import Changeset
from holon.core.settings import Settings
from holon.home.store import Store, View
from holon.system import durable, listings
from holon.system.trees.store import TreeStore
from holon.work import checkpoints

MOST_WORKS = 1000  # finished items and turns, since every wake loads their changesets
MOST_OF_ONE_ITEM = 1000  # changesets, since a standing item may stay open for years


def collect(store: Store, settings: Settings, oldest: float, *, dry_run: bool) -> int | None:
    """The bytes that were freed, or None if nothing is due to go. A dry run cannot tell how many, and gives 0."""
    folder, most_bytes = store.agent.checkpoints, settings.limit("keep_bytes")
    with checkpoints.holding(store):
        view, size = store.view(), listings.bytes_under(folder)
        finished = _finished(view)
        expired = [
            changeset
            for index, changeset in enumerate(finished)
            if changeset.at.timestamp() < oldest or index < len(finished) - MOST_WORKS
        ]
        trees = TreeStore(folder)
        unused_indexes = [path for path in trees.indexes.glob("*") if path.stat().st_mtime < oldest]
        overlong = _of_overlong_items(view)
        if dry_run:
            return 0 if expired or overlong or size > most_bytes else None
        for path in unused_indexes:
            path.unlink()
        for *dropped, gap in overlong:
            with store.change(RUNTIME) as change:
                change.record(CheckpointsExpired(changesets=dropped, gaps=[gap]))
        _expire(store, expired, is_crowded=False)
        while listings.bytes_under(folder) > most_bytes:
            finished = _finished(store.view())
            _expire(store, finished[: (len(finished) + 1) // 2], is_crowded=True)
            if not finished:
                break
        freed = size - listings.bytes_under(folder)
    return freed if expired or overlong or (size > most_bytes and freed) else None


def _finished(view: View) -> list[Changeset]:
    """The last changeset of each finished item or turn, oldest first. A finished one goes whole or not at all."""
    ledger = view.ledger
    spared = {*ledger.open_items, *view.items.unreadable, ledger.label}
    spared |= {watch.owner.by for watch in ledger.checkpoints.watches.values()}
    last_of = {_work_of(changeset): changeset for changeset in ledger.checkpoints.changesets}
    return [changeset for work, changeset in sorted(last_of.items(), key=lambda row: row[1].id) if work not in spared]


def _of_overlong_items(view: View) -> list[list[int]]:
    """For each item that has too many changesets, the ids of its earliest."""
    ids: dict[str, list[int]] = {}
    for changeset in view.ledger.checkpoints.changesets:
        if changeset.owner.work_item:
            ids.setdefault(changeset.owner.work_item, []).append(changeset.id)
    return [of_one[:-MOST_OF_ONE_ITEM] for of_one in ids.values() if len(of_one) > MOST_OF_ONE_ITEM + 1]


def _work_of(changeset: Changeset) -> str:
    return changeset.owner.work_item or changeset.owner.by


def _expire(store: Store, last_changesets: list[Changeset], *, is_crowded: bool) -> None:
    if works := set(map(_work_of, last_changesets)):
        with store.change(RUNTIME) as change:
            ids = [one.id for one in change.ledger.checkpoints.changesets if _work_of(one) in works]
            change.record(CheckpointsExpired(changesets=ids))
    kept, trees = store.ledger.checkpoints, TreeStore(store.agent.checkpoints)
    needed = {tree for changeset in kept.changesets for tree in (changeset.before, changeset.after)}
    needed |= {watch.start.tree for watch in kept.watches.values()}
    if is_crowded:  # an index holds on to the latest files, to save time at the next checkpoint
        for path in trees.indexes.glob("*"):
            path.unlink()
    if needed - {""} or any(trees.indexes.glob("*.index")):
        if trees.folder.exists():
            trees.prune(needed - {""})
    else:
        durable.discard(trees.folder)
