"""A file that a person has renamed is the same item or timer under a new id."""

from msgspec.structs import replace

from holon.core.entries import Renamed
from holon.home.folders import D, Folder
from holon.home.store import Change
from holon.work import messages


def follow(change: Change, folder: Folder[D], edited: dict[str, tuple[D | None, D | None]]) -> list[Renamed]:
    """Pair each file that has gone with one that has come and is for the same thing."""
    come = {name: new for name, (old, new) in edited.items() if new and new.is_open and old is None}
    renames = []
    for name, (old, new) in edited.items():
        if old and new is None:
            alike = [other for other, record in come.items() if record.purpose == old.purpose]
            if same := [other for other in alike if come[other] == old] or alike:
                del come[same[0]]
                renames.append(Renamed(kind=folder.kind, old=name, new=same[0]))
                change.record(renames[-1])
    return renames


def mend_references(change: Change, rename: Renamed) -> None:
    old, new = rename.old, rename.new
    for name, item in list(change.items.records.items()):
        if item.is_open and rename.kind == "work_item" and old in item.depends_on:
            change.update(change.items, name, depends_on=[new if other == old else other for other in item.depends_on])
        wait = item.wait
        if item.is_open and rename.kind == "timer" and wait and (wait.wake, wait.resource) == ("timer", old):
            change.update(change.items, name, wait=replace(wait, resource=new))
    for name, timer in list(change.timers.records.items()):
        if timer.is_open and rename.kind == "work_item" and timer.work_item == old:
            change.update(change.timers, name, work_item=new)
    noun = "WorkItem" if rename.kind == "work_item" else "Timer"
    messages.post(change, "edit", f"{noun} {old} was renamed to {new}.", quiet=True)
