"""The files under a timer's `path`: which are new or changed, and whether they have settled."""

import os
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from holon.core import novelty
from holon.core.entries import FilesNoted
from holon.core.errors import HolonError
from holon.core.text import verbatim
from holon.home import inbox
from holon.home.store import Change, View
from holon.system import patterns
from holon.work import checks, timers, workspaces

SETTLING = timedelta(seconds=2)  # for which a file must have been left alone
LONGEST_BURST = timedelta(seconds=30)  # for which a settled file waits for others that are still arriving
LONGEST_PATIENCE = timedelta(minutes=1)  # between two looks at a file that is open for writing


class Arrivals(NamedTuple):
    stamps: dict[str, int] = {}  # of the files that are ready to be told of, by name
    look_at: datetime | None = None  # when more may be


def pattern_of(view: View, name: str) -> str:
    timer = view.timers.records[name]
    is_own = timer.set_by == "operator" and not timer.workspace
    base = view.agent.path if is_own else checks.place_of(view, timers.check_of(view, name))
    return os.path.normpath(base / os.path.expanduser(timer.path))


def patterns_of(view: View) -> dict[str, str]:
    """Of the timers that are watching, by name. They are absolute."""
    found = {}
    for name in view.timers.records:
        with suppress(HolonError):  # agent.toml is broken, and its mending is a cause for a wake
            if timers.is_watching(view, name):
                found[name] = pattern_of(view, name)
    return found


def trouble_with(view: View, name: str) -> str | None:
    if (pattern := patterns_of(view).get(name)) and _matches(view, pattern) is None:
        amount = f"over {patterns.MOST_MATCHES:,} files, or searches over {patterns.MOST_ENTRIES:,}"
        return f"path matches {amount}, so the timer cannot fire; narrow it, or move some away"
    return None


def last_look(view: View, name: str) -> datetime | None:
    """For a timer with `until`: when the last file that came in time has settled."""
    timer = view.timers.records[name]
    return end + SETTLING if (end := timer.end(timers.zone_for(timer))) else None


def take_stock(change: Change, name: str, pattern: str) -> None:
    """Note what was there before the timer, and forget what has gone."""
    if (present := _present(change, name, pattern)) is None:
        return
    noted = change.ledger.timers.files.get(name)
    if noted is None or noted.pattern != pattern:
        saved_at = float("inf")
        with suppress(OSError):  # it is not written yet if this change makes it
            saved_at = change.timers.path(name).stat().st_mtime_ns
        old = {file: _stamp(status) for file, (_, status) in present.items() if status.st_ctime_ns <= saved_at}
        if noted:  # what the earlier pattern matched too is as new, or as old, as it was
            covered = _present(change, name, noted.pattern) or {}
            old = {file: stamp for file, stamp in old.items() if file not in covered}
            old |= {file: stamp for file, stamp in noted.stamps.items() if file in present}
        change.record(FilesNoted(timer=name, pattern=pattern, stamps=old))
    # A folder that is missing may only be unmounted, and its files would be new again on its return.
    elif gone := [file for file in noted.stamps if file not in present and os.path.isdir(os.path.dirname(file))]:
        change.record(FilesNoted(timer=name, pattern=pattern, gone=gone))


def arrivals(view: View, name: str, pattern: str) -> Arrivals:
    noted = view.ledger.timers.files.get(name)
    if noted is None or noted.pattern != pattern:
        return Arrivals()
    settled, settling, still_open, latest = {}, [], [], last_look(view, name)
    for file, (path, status) in (_present(view, name, pattern) or {}).items():
        changed_at = datetime.fromtimestamp(status.st_ctime, UTC)
        if noted.stamps.get(file) != _stamp(status) and not (latest and changed_at + SETTLING > latest):
            age = view.now - changed_at
            if abs(age) < SETTLING:
                settling.append(changed_at + SETTLING)
            elif _is_open_for_writing(path):
                still_open.append(view.now + min(abs(age) / 2, LONGEST_PATIENCE))
            else:
                settled[file] = (_stamp(status), age)
    if settling and all(age < LONGEST_BURST for _, age in settled.values()):
        return Arrivals(look_at=max(settling))
    return Arrivals({file: stamp for file, (stamp, _) in settled.items()}, min(settling + still_open, default=None))


def _present(view: View, name: str, pattern: str) -> dict[str, tuple[str, os.stat_result]] | None:
    """By a name that can be stored and shown on one line. None if that cannot be known now."""
    if (found := _matches(view, pattern)) is None:
        return None
    if view.timers.records[name].set_by != "operator":
        try:
            sandbox = workspaces.sandbox(view, checks.place_of(view, timers.check_of(view, name)))
        except HolonError:
            return None
        found = {path: status for path, status in found.items() if not sandbox or sandbox.shows(Path(path).resolve())}
    return {verbatim(path, but_for=""): (path, status) for path, status in found.items()}


def _matches(view: View, pattern: str) -> dict[str, os.stat_result] | None:
    if pattern not in view.matches:
        view.matches[pattern] = patterns.search(pattern).files
    return view.matches[pattern]


def _stamp(status: os.stat_result) -> int:
    return novelty.mark(status.st_size, status.st_mtime_ns)


def _is_open_for_writing(path: str) -> bool:
    try:
        return inbox.is_being_written(Path(path))
    except OSError:
        return False
