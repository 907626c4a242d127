"""What the model is shown. Whatever changes goes into the newest message, so that the rest stays byte-identical."""

import json
import zlib
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from holon.core.entries import Delivered, Message
from holon.core.items import Readiness, WorkItem
from holon.core.ledger.turn import Turn
from holon.core.records import to_values
from holon.core.text import one_line, weight
from holon.core.timers import Timer
from holon.core.times import to_the_second
from holon.home.store import View
from holon.runtime import briefings, framing, shares
from holon.runtime.window import Window
from holon.views import bearings
from holon.work import callbacks, enclosures, timers, turns, workspaces
from holon.work.backlog import backlog_of

LONGEST_MESSAGE = 40_000
LONGEST_ROW = 200
FEWEST_ROWS, MOST_ROWS = 3, 20  # of each list
SHORTEST_STEP = 24
REPEATED = 5  # of the messages that it has read before


def delivery(view: View, turn: Turn, window: Window, surroundings: str) -> Delivered | None:
    """What the model must be told before its next step. `surroundings` are its bearings, if those are due."""
    besides = briefings.due(view, turn, window.room, window.fullness(), surroundings)
    news = _news(view, turn, window.room)
    if not besides:
        return news
    news = news or Delivered(messages=[])
    text = "\n\n".join(filter(None, [*(briefing.text for briefing in besides), news.text]))
    return replace(news, text=text, briefings={briefing.subject: briefing.digest for briefing in besides})


def _news(view: View, turn: Turn, room: int) -> Delivered | None:
    """The state and the messages, in about two thirds of `room` bytes at most."""
    new, name = turns.deliverable(view, shares.MESSAGES_OF_ONE_KIND.of(room)), view.ledger.current
    item = _current_item(view, shares.CURRENT_ITEM.of(room))
    mark, last_mark = f"{name}:{zlib.crc32(item.encode()):x}", _last_mark(view)
    knows_the_item = not name or last_mark.rpartition(":")[0] == name
    if turn.given.is_in_history and knows_the_item and not new:
        return None  # its own changes to the item are in the history, as calls
    is_unchanged = mark == last_mark
    if name and is_unchanged:
        item = f"Current WorkItem {name}: as shown before."
    state = [f"Local time: {bearings.local_time(view.now)}", f"Workspace: {workspaces.location(view)}", item]
    state += _other_work(view, shares.OTHER_WORK.of(room))
    told = new if turn.given.is_in_history else _still_needed(view, turn) + new
    parts = [framing.frame("state", "\n".join(state), at=to_the_second(view.now)), *_framed(view, told, room)]
    return Delivered(
        messages=[message.id for message in new],
        text="\n\n".join(parts),
        shown="" if is_unchanged else mark,
        images=[file.image for message in told for file in message.files if file.image],
    )


def _framed(view: View, messages: list[Message], room: int) -> Iterator[str]:
    equal_part = shares.MESSAGES.of(room) // max(len(messages), 1)
    room_for_each = max(equal_part, shares.ONE_MESSAGE.of(room))
    for message in messages:
        yield framing.framed(view.agent, message, min(room_for_each, LONGEST_MESSAGE))
        for file in enclosures.as_messages(view.agent, message):
            yield framing.framed(view.agent, file, room_for_each // len(message.files))


def _last_mark(view: View) -> str:
    """The id and a digest of the WorkItem that the history spelled out last."""
    marks = (entry.shown for entry in reversed(view.ledger.history) if isinstance(entry, Delivered) and entry.shown)
    return next(marks, ":")


def _in_history(view: View) -> set[str]:
    return {name for entry in view.ledger.history if isinstance(entry, Delivered) for name in entry.messages}


def _still_needed(view: View, turn: Turn) -> list[Message]:
    """This turn's messages that are not in the history: a script began the turn, or they were compacted away."""
    visible = _in_history(view)
    pinned = {message.id for message in view.ledger.items.instructions.get(view.ledger.current, ())}
    missing = [message for message in turn.given.messages if message.id not in visible and message.id not in pinned]
    return [message for message in missing if message.origin == "operator" or not turn.step.seq][-REPEATED:]


def _current_item(view: View, room: int) -> str:
    name = view.ledger.current
    if (item := view.items.records.get(name)) is None:
        return "No current WorkItem."
    values = {"plan_status": item.plan_status} | to_values(item)
    if check := item.check(view.settings.agent.verify):
        values |= {"verify": check.command, "verify_set_by": check.set_by}
    if name in view.ledger.proofs.claims:
        values["status"] = "you have called it completed, and its check is running; leave its files alone"
    if weight(values) > shares.ITEM_FIELDS.of(room):
        for key, value in values.items():
            if isinstance(value, str):
                values[key] = framing.shortened(value, shares.ONE_FIELD.of(room))
        values |= {"todo_list": _short_todo_list(item, room), "note": "shortened: see GetWorkItem"}
    heading = f"Current WorkItem {name}: {json.dumps(values, ensure_ascii=False)}"
    return "\n".join([heading, *_instructions(view, shares.INSTRUCTIONS.of(room))])


def _short_todo_list(item: WorkItem, room: int) -> str:
    width = max(shares.STEP_TEXTS.of(room) // max(len(item.todo_list), 1), SHORTEST_STEP)
    steps = "; ".join(f"{step.state}: {one_line(step.text, width)}" for step in item.todo_list)
    return framing.shortened(steps, shares.TODO_LIST.of(room))


def _instructions(view: View, room: int) -> list[str]:
    """In the operator's own words, since a summary has no authority. If they are too many, the first and the last."""
    name, visible = view.ledger.current, _in_history(view)
    rows = []
    for message in view.ledger.items.instructions.get(name, ()):
        if message.id not in visible:
            asked = f", asked {one_line(message.question)!r}" if message.question else ""
            rows.append(f"- {message.at:%Y-%m-%d}{asked}: {message.text}")
    if not rows:
        return []
    file = f"instructions-{zlib.crc32(name.encode()):x}.txt"
    return ["The operator has said, while it was open:", framing.fitted(view.agent, file, "\n".join(rows), room)]


def _purpose(view: View, name: str, record: WorkItem | Timer) -> str:
    return "(withheld, as a turn for it was declined)" if name in view.ledger.declines.suspects else record.purpose


def _other_work(view: View, room: int) -> list[str]:
    ledger, backlog = view.ledger, backlog_of(view)
    other_items = [name for name in backlog if name != ledger.current]
    coming = [name for name in view.timers.records if timers.may_yet_fire(view, name)]
    lists = {
        "You are waiting for": [str(own.wait) for own in ledger.waits],
        "Other open WorkItems": _rows(other_items, lambda name: _item_row(view, name, backlog[name])),
        "Running tasks": [f"{name}: {task.spec.summary}" for name, task in ledger.tasks.items() if task.is_reported],
        "Timers": _rows(coming, lambda name: _timer_row(view, name)),
        "Callbacks": [f"{spec.id}: {spec.summary}" for spec in callbacks.active(view)],
    }
    lists = {title: rows for title, rows in lists.items() if rows}
    lines = []
    for title, rows in lists.items():
        most = min(max(room // LONGEST_ROW // len(lists), FEWEST_ROWS), MOST_ROWS)
        lines += [f"{title}:", *(f"- {one_line(row, LONGEST_ROW)}" for row in rows[:most])]
        if len(rows) > most:
            lines.append(f"- and {len(rows) - most} more")
    return lines


def _rows(names: list[str], row_of: Callable[[str], str]) -> list[str]:
    """Those past `MOST_ROWS` are only counted, so they stay bare names."""
    return [*map(row_of, names[:MOST_ROWS]), *names[MOST_ROWS:]]


def _item_row(view: View, name: str, readiness: Readiness) -> str:
    purpose = _purpose(view, name, view.items.records[name])
    return f"{name} ({one_line(readiness.reason or readiness.status)}): {purpose}"


def _timer_row(view: View, name: str) -> str:
    timer, due = view.timers.records[name], timers.next_firing(view, name)
    when = f"next at {to_the_second(due)}" if due else f"for files in {timer.path}"
    if timer.is_paused:
        when = "paused by the operator"
    return f"{name} ({when}{', with a check' if timer.check else ''}): {_purpose(view, name, timer)}"
