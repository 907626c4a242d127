"""Removing what an agent no longer needs: tasks, attachments, timers, checkpoints and, on request, its old journal."""

import os
import re
from collections.abc import Iterable
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import msgspec

from holon.core.actors import RUNTIME, Actor
from holon.core.entries import TimersRemoved
from holon.core.errors import HolonError, explain
from holon.core.settings import Settings
from holon.home import config, spending
from holon.home.layout import Agent, scan
from holon.home.store import Change, Store, View
from holon.system import durable
from holon.tasks.control import Keeper
from holon.work import messages, waits

COLLECT_EVERY = timedelta(hours=1)
DOUBTFUL_GAP = timedelta(days=2)  # the clock may be wrong, so a longer one ages nothing until the next collection
# Files that were sent along or dropped into the inbox, images, and worktrees that were put aside. Open work keeps them.
_MAY_BE_YOURS = r"[0-9a-f]{20}[.-]|worktrees-"
SEGMENTS_IN_A_WAKE = 3  # that one wake compresses and indexes; an upgrade or a lost cache may leave hundreds to do


class Leftover(NamedTuple):
    is_of_open_work: bool  # then age does not remove it, and it is the last to go for room
    written_at: float
    path: Path
    bytes: int


class Removed(msgspec.Struct):
    id: str
    agent: str
    bytes: int
    path: Path


def collect_now(actor: Actor, agents: list[Agent], *, dry_run: bool) -> tuple[list[Removed], list[str]]:
    """What has gone, or would go; and what went wrong for any agent, which does not hold up the others."""
    actor.require_operator("remove old output")
    removed, failures = [], []
    for agent in agents:
        try:
            expired = _collect(Store(agent), dry_run=dry_run)
            removed += [Removed(one.path.name, agent.name, one.bytes, one.path) for one in expired]
        except (HolonError, OSError) as error:
            failures.append(f"{agent.name}: {explain(error)}")
    return removed, failures


def _collect(
    store: Store, *, dry_run: bool = False, grace: timedelta = timedelta(), most_segments: int | None = None
) -> list[Leftover]:
    """Remove what is older than `keep_days`, then the oldest of the rest until it fits `keep_bytes`."""
    if not store.agent.state.is_dir():
        return []
    settings = config.read_settings(store.agent)  # a broken file must not bring the defaults into force
    with store.change(RUNTIME) as change:
        leftovers = sorted([*_tasks(change), *_attachments(change)])
        excess = sum(leftover.bytes for leftover in leftovers) - settings.limit("keep_bytes")
        oldest = (change.now - grace).timestamp() - settings.limit("keep_days") * 86400
        expired = []
        for leftover in leftovers:
            if excess > 0 or (leftover.written_at < oldest and not leftover.is_of_open_work):
                expired.append(leftover)
                excess -= leftover.bytes
        if not dry_run:
            for leftover in expired:
                durable.discard(leftover.path)
        if len(change.timers.files) > settings.limit("keep_timers"):
            expired += _collect_timers(change, settings, dry_run=dry_run)
    if store.agent.checkpoints.exists() or store.ledger.checkpoints.changesets:
        from holon.admin import checkpoint_retention

        if (freed := checkpoint_retention.collect(store, settings, oldest, dry_run=dry_run)) is not None:
            expired.append(Leftover(False, oldest, store.agent.checkpoints, freed))
    if len(store.journal.segments()) > 1:
        from holon.admin import journal_retention

        pruned = journal_retention.collect(store, settings, most_segments, dry_run=dry_run)
        expired += [Leftover(False, oldest, path, size) for path, size in pruned]
    if not dry_run:
        spending.compress_before(store.agent.home, change.now.date() - timedelta(days=1))
    return expired


def _collect_timers(change: Change, settings: Settings, *, dry_run: bool) -> list[Leftover]:
    from holon.admin import timer_retention

    names = timer_retention.expired(change, settings)
    if names and not dry_run:
        change.record(TimersRemoved(timers=names))
    return [_measured(change.timers.path(name)) for name in names]


def collect_if_due(store: Store, now: datetime) -> None:
    mark = store.agent.cache / "collected"
    gap = timedelta(seconds=now.timestamp() - mark.stat().st_mtime) if mark.exists() else None
    if gap is None or abs(gap) > COLLECT_EVERY:
        durable.write_cache(mark, b"")
        os.utime(mark, (now.timestamp(), now.timestamp()))
        _collect(store, grace=gap if gap and gap > DOUBTFUL_GAP else timedelta(), most_segments=SEGMENTS_IN_A_WAKE)


def _tasks(view: View) -> list[Leftover]:
    ledger = view.ledger
    needed = {*ledger.tasks, *(message.source for message in messages.unfinished(view))}
    needed |= {waiting.wait.resource for waiting in waits.all_waits(view)}
    open_items = {*_open_items(view), *(effort.first_id for effort in ledger.items.efforts.values())}
    leftovers = []
    for entry in scan(view.agent.tasks):
        if entry.name not in needed:
            spec = Keeper(view.agent, entry.name).spec() if os.path.exists(f"{entry.path}/spec.json") else None
            if not (spec and ledger.turn and spec.seq > ledger.turn.id):
                leftovers.append(_measured(Path(entry.path), bool(spec and spec.work_item in open_items)))
    return leftovers


def _attachments(view: View) -> list[Leftover]:
    """These have no owner, so their times must tell which may be unread, and which may belong to open work."""
    unread_from = _just_before(message.at for message in messages.unfinished(view) if not message.quiet)
    open_from = _just_before(effort.started_at for effort in view.ledger.items.efforts.values())
    leftovers = []
    for entry in scan(view.agent.attachments):
        leftover = _measured(Path(entry.path))
        is_of_open_work = leftover.written_at >= open_from
        if leftover.written_at < unread_from and not (is_of_open_work and re.match(_MAY_BE_YOURS, entry.name)):
            leftovers.append(leftover._replace(is_of_open_work=is_of_open_work))
    return leftovers


def _just_before(times: Iterable[datetime]) -> float:
    """A file is written before the entry that tells of it."""
    return min((at.timestamp() for at in times), default=float("inf")) - 60


def _open_items(view: View) -> list[str]:
    return [
        *view.ledger.open_items,
        *view.items.unreadable,
        *(name for name, item in view.items.records.items() if item.is_open),
    ]


def _measured(path: Path, is_of_open_work: bool = False) -> Leftover:
    """By ctime, since a file that was dropped into the inbox keeps its old mtime."""
    inner = (f"{folder}/{name}" for folder, _, names in os.walk(path) for name in names)
    statuses = [os.lstat(one) for one in (path, *(() if path.is_symlink() else inner))]
    size = sum(status.st_blocks * 512 for status in statuses)
    return Leftover(is_of_open_work, max(status.st_ctime for status in statuses), path, size)
