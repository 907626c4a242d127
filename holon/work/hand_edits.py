"""Noticing what people have changed by hand, acting on it, and telling the agent."""

import time
from contextlib import suppress
from typing import Any

from holon.core.entries import Message, Seen
from holon.core.items import WorkItem
from holon.core.records import Record, Values, build, plain, to_values
from holon.core.text import one_line
from holon.core.timers import Timer
from holon.home import inbox
from holon.home.folders import Comparison, D, Folder
from holon.home.store import Change
from holon.work import control, items, messages, questions, renames, setup_edits, timers

MOST_SETTLING_ROUNDS = 10
MOST_ADDITIONS = 20  # that are told one by one

Edits = dict[str, tuple[D | None, D | None]]  # by id, before and after


def notice(change: Change) -> None:
    control.follow_stop_file(change)
    if change.ledger.turn and setup_edits.orders_have_changed(change):  # now: whoever follows the turn leaves with it
        setup_edits.notice(change)
    if not _wait_for_saves(change):
        return
    renamed = renames.follow(change, change.items, _edited(change, change.items))
    renamed += renames.follow(change, change.timers, _edited(change, change.timers))
    item_edits, timer_edits = _edited(change, change.items), _edited(change, change.timers)
    for name, (_, item) in item_edits.items():
        _record(change, change.items, name, item)
    for name, (_, timer) in timer_edits.items():
        _record(change, change.timers, name, timer)
    _tell_of_additions(change, item_edits, timer_edits)
    for name, (old_item, item) in item_edits.items():
        _item_edited(change, name, old_item, item)
    for name, (old_timer, timer) in timer_edits.items():
        _timer_edited(change, name, old_timer, timer)
    for rename in renamed:
        renames.mend_references(change, rename)


def _edited(change: Change, folder: Folder[D]) -> Edits[D]:
    """Each document that is or was open and differs from what the journal last saw."""
    records, seen, agreed = folder.records, change.ledger.files.seen[folder.kind], folder.agreed
    if agreed == (records, seen, folder.unreadable.keys()):  # as in nearly every change
        return {}
    doubtful = [
        name
        for name, record in records.items()
        if agreed.records.get(name) is not record or agreed.seen.get(name) is not seen.get(name)
    ]
    edited = {}
    for name in sorted((seen.keys() - records.keys()).union(doubtful) - folder.unreadable.keys()):
        new, values = records.get(name), seen.get(name)
        if not (new and values and _says(new, values)) and (values or (new and new.is_open)):
            edited[name] = (build(folder.record_type, values) if values else None, new)
    if not edited:
        folder.agreed = Comparison(dict(records), dict(seen), set(folder.unreadable))
    return edited


def _says(record: Record, values: Values) -> bool:
    """The journal may spell out a default, or have an earlier Holon's spelling."""
    return (said := to_values(record)) == values or said == to_values(build(type(record), values))


def _wait_for_saves(change: Change) -> bool:
    """An editor may truncate before it writes, or rename the file away for a moment. Returns if there are edits."""
    folders: list[Folder[Any]] = [change.items, change.timers]
    has_looked_again = not change.items.patience  # a glance may have missed what another Holon process wrote
    for _ in range(MOST_SETTLING_ROUNDS):
        delays, is_edited = [0.0], False
        for folder in folders:
            edited = _edited(change, folder)
            is_edited |= bool(edited)
            for name in (*edited, *folder.unreadable):
                for path in (folder.directory, folder.path(name)):
                    with suppress(OSError):
                        delays.append(inbox.settling_time(path.stat().st_ctime))
        if not max(delays) and (has_looked_again or not is_edited):
            return is_edited
        time.sleep(max(delays))
        for folder in folders:
            folder.doubt()
        change.refresh()
        has_looked_again = True
    return True


def _record(change: Change, folder: Folder[D], name: str, record: D | None) -> None:
    change.record(Seen(kind=folder.kind, id=name, values=to_values(record) if record and record.is_open else None))


def _tell_of_additions(change: Change, item_edits: Edits[WorkItem], timer_edits: Edits[Timer]) -> None:
    """Quietly: an item that can run starts a turn anyway. A script's thousands would fill the model's window."""
    news = [
        (name, f"WorkItem {name} was added: {one_line(item.objective)}")
        for name, (old, item) in item_edits.items()
        if item and not old
    ]
    news += [
        ("", f"Timer {name} was added: {timer.schedule}")
        for name, (old, timer) in timer_edits.items()
        if timer and not old
    ]
    for work_item, text in news[:MOST_ADDITIONS]:
        messages.post(change, "edit", text, work_item=work_item, quiet=True)
    if len(news) > MOST_ADDITIONS:
        messages.post(change, "edit", f"{len(news) - MOST_ADDITIONS} more WorkItems or timers were added.", quiet=True)


def _item_edited(change: Change, name: str, old: WorkItem | None, item: WorkItem | None) -> None:
    if item is None or not item.is_open:
        items.wind_down(change, name, stop_tasks=item is None or item.state == "cancelled")
        items.call_off(change, name, f"marked {item.state}" if item else "deleted")
        return
    if old and item.verify != old.verify:
        change.update(change.items, name, verify_set_by="operator")
    newly_answered = item.answer.strip() and item.answer != (old.answer if old else "")
    if old and _brings_back_a_question(change, name, old, item):
        if newly_answered and not any(said.text == item.answer for said in _answers(change, name, item.question)):
            messages.post(change, "operator", item.answer, work_item=name, question=item.question)
        change.update(
            change.items, name, **{key: getattr(old, key) for key in ("plan_status", "question", "answer", "wait")}
        )
    elif item.asks and newly_answered:
        questions.deliver_answer(change, name, item.answer)
    elif _question_is_settled(old, item):
        questions.close(change, name)
    elif old and _brings_back_a_wait(change, name, old, item):
        change.update(change.items, name, wait=None if old.asks else old.wait)
    if old and (changes := _changes(old, change.items.records[name], ignoring=_fields_of_answer(old, item))):
        text = f"WorkItem {name} was edited:\n{_account(changes)}"
        messages.post(change, "edit", text, work_item=name, edited_fields=list(changes))


def _answers(change: Change, name: str, question: str) -> list[Message]:
    said = [*change.ledger.items.instructions.get(name, ()), *change.ledger.pending]
    return [message for message in said if question and (message.work_item, message.question) == (name, question)]


def _brings_back_a_question(change: Change, name: str, old: WorkItem, item: WorkItem) -> bool:
    """As a save from a stale buffer does."""
    is_the_open_one = old.asks and old.question == item.question
    return item.asks and not is_the_open_one and bool(_answers(change, name, item.question))


def _brings_back_a_wait(change: Change, name: str, old: WorkItem, item: WorkItem) -> bool:
    effort = change.ledger.items.efforts.get(name)
    return effort is not None and not item.asks and item.wait != old.wait and plain(item.wait) in effort.past_waits


def _question_is_settled(old: WorkItem | None, item: WorkItem) -> bool:
    """Either mark of the question was removed, or a stale buffer brought an answered one back."""
    if old is None or not item.asks:
        return False
    wait_deleted = old.waits_for("operator_input") and item.wait is None
    status_cleared = old.plan_status == "needs_input" and item.plan_status != "needs_input"
    return wait_deleted or status_cleared or bool(item.answer.strip() and item.waits_for("operator_input"))


def _fields_of_answer(old: WorkItem, item: WorkItem) -> tuple[str, ...]:
    """What an answer's own message has told already."""
    return ("answer", "plan_status", "wait") if item.asks and item.answer.strip() and item.answer != old.answer else ()


def _timer_edited(change: Change, name: str, old: Timer | None, timer: Timer | None) -> None:
    if timer is None or timer.status == "cancelled":
        timers.drop_firings(change, name)
    elif timer.is_active and old and old.is_paused:
        timers.go_on_after_pause(change, name)
    elif timer.is_active and (old is None or old.schedule != timer.schedule):
        timers.arm(change, name)
    if timer is None:
        messages.post(change, "edit", f"Timer {name} was deleted.", quiet=True)
    elif old:
        messages.post(change, "edit", f"Timer {name} was edited:\n{_account(_changes(old, timer))}", quiet=True)


def _changes(old: Record, new: Record, ignoring: tuple[str, ...] = ()) -> dict[str, tuple[Any, Any]]:
    before, after = to_values(old, everything=True), to_values(new, everything=True)
    return {key: (before[key], after[key]) for key in after if before[key] != after[key] and key not in ignoring}


def _account(changes: dict[str, tuple[Any, Any]]) -> str:
    return "\n".join(f"- {key}: {_difference(*values)}" for key, values in changes.items())


def _difference(before: Any, after: Any) -> str:
    import json

    def shown(value: Any) -> str:
        return one_line(json.dumps(value, ensure_ascii=False), 300)

    if isinstance(after, list):
        gone = [value for value in before if value not in after]
        come = [value for value in after if value not in before]
        return f"{shown(gone)} became {shown(come)}" if gone or come else "reordered"
    return f"{shown(before)} was removed" if after in (None, "") else f"now {shown(after)}, was {shown(before)}"
