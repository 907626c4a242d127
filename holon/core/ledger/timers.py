"""What has come of each timer."""

from collections.abc import Collection, Mapping

from holon.core import entries as e
from holon.core.ledger.parts import Part, rename_key
from holon.core.records import Values
from holon.core.timers import Firings, schedule_in

REMEMBERED_SCHEDULES = 2000  # of timers that have ended or gone, or have another now
FORGOTTEN_AT_ONCE = 100  # since finding the oldest takes a look at all


class Noted(Part):
    pattern: str
    stamps: dict[str, int] = {}


class Timers(Part):
    firings: dict[str, Firings] = {}  # by `firings_key`
    last_outcome: dict[str, e.FiringEnded] = {}
    last_item: dict[str, str] = {}  # for a timer with an objective, the WorkItem that it created last
    printed: dict[str, e.CheckPrinted] = {}
    files: dict[str, Noted] = {}


def fold(timers: Timers, entry: e.Entry, active: Mapping[str, Values]) -> None:
    match entry:
        case e.TimerArmed() if firings := timers.firings.get(entry.key):
            firings.since, firings.through = min(firings.since, entry.at), entry.at
        case e.TimerArmed():
            timers.printed = {name: printed for name, printed in timers.printed.items() if name in active}
            timers.files = {name: noted for name, noted in timers.files.items() if name in active}
            _forget_old_schedules(timers, active)
            timers.firings[entry.key] = Firings(entry.at, entry.at)
        case e.TimerFired() if firings := timers.firings.get(entry.key):
            _count(firings, entry)
        case e.TimerGaveWork():
            timers.last_item[entry.timer] = entry.work_item
        case e.FiringEnded():
            timers.last_outcome[entry.timer] = entry
        case e.CheckPrinted():
            timers.printed[entry.timer] = entry
        case e.FilesNoted():
            _note_files(timers, entry)
        case e.TimersRemoved():
            _keep_only(timers, set(map(_timer_of, timers.firings)).difference(entry.timers))
        case e.Renamed(kind="timer"):
            rename_key(timers.printed, entry)
            rename_key(timers.files, entry)
            rename_key(timers.last_outcome, entry)
            rename_key(timers.last_item, entry)
            for key in [key for key in timers.firings if _timer_of(key) == entry.old]:
                timers.firings[entry.new + key.removeprefix(entry.old)] = timers.firings.pop(key)
        case e.Renamed(kind="work_item"):
            timers.last_item |= {timer: entry.new for timer, item in timers.last_item.items() if item == entry.old}


def _note_files(timers: Timers, entry: e.FilesNoted) -> None:
    noted = timers.files.get(entry.timer)
    if noted is None or noted.pattern != entry.pattern:
        noted = timers.files[entry.timer] = Noted(entry.pattern)
    noted.stamps |= entry.stamps
    for name in entry.gone:
        noted.stamps.pop(name, None)


def _count(firings: Firings, entry: e.TimerFired) -> None:
    if entry.by_hand:
        firings.by_hand += 1
    else:
        firings.through, firings.passed = entry.at, True
        if not entry.missed:
            firings.count += 1
    if not entry.missed:
        firings.last_fired_at = entry.at


def _forget_old_schedules(timers: Timers, active: Mapping[str, Values]) -> None:
    """Those of timers that have ended, and those that an open timer had earlier."""
    if len(timers.firings) <= len(active) + REMEMBERED_SCHEDULES + FORGOTTEN_AT_ONCE:
        return
    in_force = {f"{name}/{schedule_in(values)}" for name, values in active.items()}
    old = [key for key in timers.firings if key not in in_force]
    for key in old[:-REMEMBERED_SCHEDULES]:
        del timers.firings[key]
    _keep_only(timers, {*active, *map(_timer_of, timers.firings)})


def _keep_only(timers: Timers, names: Collection[str]) -> None:
    timers.firings = {key: firings for key, firings in timers.firings.items() if _timer_of(key) in names}
    timers.last_outcome = {name: outcome for name, outcome in timers.last_outcome.items() if name in names}
    timers.last_item = {name: item for name, item in timers.last_item.items() if name in names}


def _timer_of(key: str) -> str:
    return key.partition("/")[0]
