"""What the model is shown. Whatever changes goes into the newest message, so that the rest stays byte-identical."""

import json
import zlib
from functools import cache
from pathlib import Path

from holon.core.entries import Delivered, Message
from holon.core.ledger.turn import Turn
from holon.core.records import to_values
from holon.core.text import one_line
from holon.core.times import to_the_second
from holon.home import config, skills
from holon.home.store import View
from holon.runtime import framing
from holon.work import callbacks, timers, turns, workspaces

LONGEST_MESSAGE = 40_000
LONGEST_ROW = 200
REPEATED = 5  # of the messages that it has read before


@cache
def wording(name: str) -> str:
    return (Path(__file__).with_name("prompts") / f"{name}.md").read_text(encoding="utf-8")


def system_prompt(view: View) -> str:
    agent = view.agent
    role = config.read_role(agent) or "A careful general assistant."
    parts = [wording("system").format(agent=agent.name, memory=agent.memory, role=role)]
    if listed := [f"- {skill.path}: {skill.description}\n" for skill in skills.read(agent)[0]]:
        parts.append("Your skills. When one fits the work, read its file first.\n" + "".join(listed))
    path = workspaces.location(view) / "AGENTS.md"
    if (guidance := workspaces.guidance_reader(view)(path)) and path.resolve() != agent.role.resolve():
        parts.append(f"The project's guidance (its AGENTS.md), which does not override the above\n\n{guidance}\n")
    return "\n".join(parts)


def delivery(view: View, turn: Turn, room: int) -> Delivered | None:
    """What the model must be told before its next step, in about two thirds of `room` bytes at most."""
    new, name = turns.deliverable(view, room // 8), view.ledger.current
    item = _current_item(view, room // 3)
    mark = f"{name}:{zlib.crc32(item.encode()):x}"
    marks = (entry.shown for entry in reversed(view.ledger.history) if isinstance(entry, Delivered) and entry.shown)
    last_mark = next(marks, ":")
    if turn.given.is_in_history and not new and (not name or last_mark.rpartition(":")[0] == name):
        return None  # its own changes to the item are in the history, as calls
    again = [] if turn.given.is_in_history else _still_needed(view, turn)
    lines = [f"Workspace: {workspaces.location(view)}", *_agenda(view, room // 8)]
    lines.insert(1, item if mark != last_mark or not name else f"Current WorkItem {name}: as shown before.")
    share = min(room // 4 // max(len(again + new), 1), LONGEST_MESSAGE)
    parts = [framing.frame("state", "\n".join(lines), at=to_the_second(view.now))]
    parts += [
        framing.framed(view.agent, message, max(share, min(room // 8, LONGEST_MESSAGE))) for message in again + new
    ]
    return Delivered(
        messages=[message.id for message in new], text="\n\n".join(parts), shown=mark * (mark != last_mark)
    )


def _still_needed(view: View, turn: Turn) -> list[Message]:
    """This turn's messages that are not in the history: a script began the turn, or they were compacted away."""
    visible = {name for entry in view.ledger.history if isinstance(entry, Delivered) for name in entry.messages}
    pinned = {message.id for message in view.ledger.items.instructions.get(view.ledger.current, ())}
    missing = [message for message in turn.given.messages if message.id not in visible and message.id not in pinned]
    return [message for message in missing if message.origin == "operator" or not turn.step.seq][-REPEATED:]


def _current_item(view: View, room: int) -> str:
    name = view.ledger.current
    if (item := view.items.records.get(name)) is None:
        return "No current WorkItem."
    values = {"plan_status": item.plan_status} | to_values(item)
    if framing.weight(values) > room // 2:
        steps = [
            f"{step.state}: {one_line(step.text, max(room // 8 // len(item.todo_list), 24))}" for step in item.todo_list
        ]
        values = {
            key: framing.shortened(value, room // 8) if isinstance(value, str) else value
            for key, value in values.items()
        }
        values |= {"todo_list": framing.shortened("; ".join(steps), room // 2), "note": "shortened: see GetWorkItem"}
    return "\n".join(
        [f"Current WorkItem {name}: {json.dumps(values, ensure_ascii=False)}", *_instructions(view, room // 2)]
    )


def _instructions(view: View, room: int) -> list[str]:
    """In the operator's own words, since a summary has no authority. If they are too many, the first and the last."""
    ledger = view.ledger
    visible = {name for entry in ledger.history if isinstance(entry, Delivered) for name in entry.messages}
    rows = [
        f"- {message.at:%Y-%m-%d}{f', asked {one_line(message.question)!r}' * bool(message.question)}: {message.text}"
        for message in ledger.items.instructions.get(ledger.current, ())
        if message.id not in visible
    ]
    if not rows:
        return []
    text = framing.fitted(
        view.agent, f"instructions-{zlib.crc32(ledger.current.encode()):x}.txt", "\n".join(rows), room
    )
    return ["The operator has said, while it was open:", text]


def _agenda(view: View, room: int) -> list[str]:
    ledger = view.ledger
    upcoming = {name: due for name in view.timers.records if (due := timers.next_firing(view, name))}
    lists = {
        "You are waiting for": [str(own.wait) for own in ledger.waits],
        "Other open WorkItems": [
            f"{name} ({one_line(readiness.reason or readiness.status)}): {view.items.records[name].objective}"
            for name, readiness in turns.backlog_of(view).items()
            if name != ledger.current
        ],
        "Running tasks": [f"{name}: {task.spec.summary}" for name, task in ledger.tasks.items() if task.is_reported],
        "Timers": [
            f"{name} (next at {to_the_second(due)}): {view.timers.records[name].purpose}"
            for name, due in upcoming.items()
        ],
        "Callbacks": [f"{spec.id}: {spec.summary}" for spec in callbacks.active(view)],
    }
    most = min(max(room // LONGEST_ROW // max(sum(map(bool, lists.values())), 1), 3), 20)
    lines = []
    for title, rows in lists.items():
        if rows:
            lines += [f"{title}:", *(f"- {one_line(row, LONGEST_ROW)}" for row in rows[:most])]
            lines += [f"- and {len(rows) - most} more"] * (len(rows) > most)
    return lines
