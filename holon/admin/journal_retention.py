"""Keeping an old journal small: compressing its closed segments, and pruning them if a setting asks for that."""

from datetime import datetime, timedelta
from pathlib import Path

from holon.core.settings import Settings
from holon.home import formats, segments, snapshot
from holon.home.layout import Agent
from holon.home.store import Store
from holon.system import clock, durable
from holon.work import passage_index

KEPT_OPENINGS = 2  # so that a damaged one can be made again from the one before


def collect(store: Store, settings: Settings, most: int | None, *, dry_run: bool) -> list[tuple[Path, int]]:
    """Prune, and then compress and index at most `most` segments. Returns what is pruned, with its size."""
    days = settings.limit("keep_journal_days")
    pruned = _prune(store, days, dry_run=dry_run) if days else []
    if not dry_run:
        _compress(store, most)
        passage_index.bring_up_to_date(store.agent, most)
    return pruned


def _compress(store: Store, most: int | None) -> None:
    """The lock is taken for one segment at a time, since a home in format 1 may have hundreds."""
    folder = store.agent.journal
    plain = [segment for segment in segments.listed(folder)[:-1] if (folder / segment).exists()]
    for segment in plain[:most]:
        formats.migrate(store.agent.home)
        with store.held():
            if (folder / segment).exists():
                segments.compress(folder, segment)
    with store.held():
        for segment in _with_openings(store.agent)[:-KEPT_OPENINGS]:
            durable.remove(segments.opening_of(folder, segment))


def _prune(store: Store, days: int, *, dry_run: bool) -> list[tuple[Path, int]]:
    """The segments that have ended over `days` ago and that an opening sums up, each with its size."""
    folder = store.agent.journal
    with store.held():
        listed = segments.listed(folder)
        count = _count_expired(store, listed, clock.now() - timedelta(days=min(days, 36500)))
        files = [segments.file_of(folder, segment) for segment in listed[:count]]
        pruned = [(file, file.stat().st_size) for file in files]
        if count and not dry_run:
            durable.replace(segments.pruning_mark(folder), b"%d\n" % segments.first_seq(listed[count]))
            for segment in listed[:count]:
                segments.remove(folder, segment)
    return pruned


def _count_expired(store: Store, listed: list[str], oldest: datetime) -> int:
    kept = _with_openings(store.agent)[-KEPT_OPENINGS:]
    if len(kept) < KEPT_OPENINGS or not snapshot.opening_of(store.agent, kept[0]):
        return 0
    summed_up = listed[: listed.index(kept[0])]
    for count, segment in enumerate(summed_up):
        if any(entry.at >= oldest for entry in store.journal.entries_of(segment)):
            return count
    return len(summed_up)


def _with_openings(agent: Agent) -> list[str]:
    listed = segments.listed(agent.journal)
    return [segment for segment in listed if segments.opening_of(agent.journal, segment).exists()]
