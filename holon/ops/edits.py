"""Noticing what people have changed by hand, acting on it, and telling the agent."""

import json
import time
from contextlib import suppress
from typing import Any

from holon.core.entries import Seen
from holon.core.items import WorkItem
from holon.core.records import Record, build, to_values
from holon.core.text import one_line
from holon.core.timers import Timer
from holon.home import inbox
from holon.home.shelves import D, Shelf
from holon.home.store import Change
from holon.ops import items, messages, questions, timers

MOST_SETTLING_ROUNDS = 10


def notice(change: Change) -> None:
    _let_saves_finish(change)
    for name, (old_item, item) in _edited(change, change.items).items():
        _record(change, change.items, name, item)
        _item_edited(change, name, old_item, item)
    for name, (old_timer, timer) in _edited(change, change.timers).items():
        _record(change, change.timers, name, timer)
        _timer_edited(change, name, old_timer, timer)


def _edited(change: Change, shelf: Shelf[D]) -> dict[str, tuple[D | None, D | None]]:
    """Each document that is or was open and differs from what the journal last saw, before and after."""
    seen = change.ledger.seen[shelf.kind]
    names = seen.keys() | {name for name, record in shelf.records.items() if record.is_open}
    edited = {}
    for name in sorted(names - shelf.unreadable.keys()):
        old = build(shelf.record_type, seen[name]) if name in seen else None
        new = shelf.records.get(name)
        if not (old and new and to_values(old) == to_values(new)):
            edited[name] = (old, new)
    return edited


def _let_saves_finish(change: Change) -> None:
    """An editor may truncate before it writes, or rename the file away for a moment."""
    shelves: list[Shelf[Any]] = [change.items, change.timers]
    for _ in range(MOST_SETTLING_ROUNDS):
        delays = [0.0]
        for shelf in shelves:
            for name in (*_edited(change, shelf), *shelf.unreadable):
                for path in (shelf.folder, shelf.path(name)):
                    with suppress(OSError):
                        delays.append(inbox.settling_time(path.stat().st_ctime))
        if not max(delays):
            return
        time.sleep(max(delays))
        change.refresh()


def _record(change: Change, shelf: Shelf[D], name: str, record: D | None) -> None:
    change.record(Seen(kind=shelf.kind, id=name, values=to_values(record) if record and record.is_open else None))


def _item_edited(change: Change, name: str, old: WorkItem | None, item: WorkItem | None) -> None:
    def tell(text: str, *, quiet: bool = False) -> None:
        messages.post(change, "edit", text, work_item=name, quiet=quiet)

    if item is None or not item.is_open:
        items.wind_down(change, name, stop_tasks=item is None or item.state == "cancelled")
        tell(f"WorkItem {name} was {f'marked {item.state}' if item else 'deleted'}. Do no more on it.")
        return
    if old is None:  # if it can run, that starts a turn
        tell(f"WorkItem {name} was added: {one_line(item.objective)}", quiet=True)
    newly_answered = item.answer.strip() and item.answer != (old.answer if old else "")
    if item.asks and newly_answered:
        questions.deliver_answer(change, name, item.answer)
    elif _question_is_settled(old, item):
        questions.close(change, name)
    if old and (account := _account(old, change.items.records[name], ignoring=_asking_keys(old, item))):
        tell(f"WorkItem {name} was edited:\n{account}")


def _question_is_settled(old: WorkItem | None, item: WorkItem) -> bool:
    """Either mark of the question was removed, or a stale buffer brought an answered one back."""
    if old is None or not item.asks:
        return False
    wait_deleted = old.waits_for("operator_input") and item.wait is None
    status_cleared = old.plan_status == "needs_input" and item.plan_status != "needs_input"
    return wait_deleted or status_cleared or bool(item.answer.strip() and item.waits_for("operator_input"))


def _asking_keys(old: WorkItem, item: WorkItem) -> tuple[str, ...]:
    """What an answer's own message has told already."""
    return ("answer", "plan_status", "wait") if item.asks and item.answer.strip() and item.answer != old.answer else ()


def _timer_edited(change: Change, name: str, old: Timer | None, timer: Timer | None) -> None:
    if timer is None or timer.status == "cancelled":
        timers.drop_firings(change, name)
    elif timer.is_open and (old is None or old.schedule != timer.schedule):
        timers.arm(change, name)
    if timer is None:
        account = "was deleted."
    else:
        account = f"was edited:\n{_account(old, timer)}" if old else f"was added: {timer.schedule}"
    messages.post(change, "edit", f"Timer {name} {account}", quiet=True)


def _account(old: Record, new: Record, ignoring: tuple[str, ...] = ()) -> str:
    before, after = to_values(old, everything=True), to_values(new, everything=True)
    return "\n".join(
        f"- {key}: {_difference(before[key], after[key])}"
        for key in after
        if before[key] != after[key] and key not in ignoring
    )


def _difference(before: Any, after: Any) -> str:
    def shown(value: Any) -> str:
        return one_line(json.dumps(value, ensure_ascii=False), 300)

    if isinstance(after, list):
        gone, come = (
            [value for value in before if value not in after],
            [value for value in after if value not in before],
        )
        return f"{shown(gone)} became {shown(come)}" if gone or come else "reordered"
    return f"{shown(before)} was removed" if after in (None, "") else f"now {shown(after)}, was {shown(before)}"
