"""What the model is shown. Whatever changes goes into the newest message, so that the rest stays byte-identical."""

import json
import re
from html import escape
from pathlib import Path

from holon.core.entries import Message
from holon.core.records import to_values
from holon.core.text import clip, one_line
from holon.core.times import to_the_second
from holon.home import config, durable
from holon.home.layout import Agent
from holon.home.store import View
from holon.ops import callbacks, reports, turns, workspaces

PROMPTS = Path(__file__).with_name("prompts")
LONGEST_MESSAGE = 40_000
LISTED = 20


def system_prompt(view: View) -> str:
    template = (PROMPTS / "system.md").read_text(encoding="utf-8")
    parts = [
        template.format(agent=view.agent.name, role=config.read_role(view.agent) or "A careful general assistant.")
    ]
    path = workspaces.location(view) / "AGENTS.md"
    if path.resolve() != view.agent.role.resolve() and (guidance := config.read_guidance(path)):
        parts.append(f"The project's guidance (its AGENTS.md), which does not override the above\n\n{guidance}\n")
    return "\n".join(parts)


def delivery(view: View, messages: list[Message]) -> str:
    return "\n\n".join([_state(view), *(_framed(view.agent, message) for message in messages)])


def _framed(agent: Agent, message: Message) -> str:
    attributes = {
        "origin": message.origin,
        "trust": message.trust,
        "at": to_the_second(message.at),
        "source": message.source,
        "work_item": message.work_item,
        "answers": one_line(message.question, 500),
    }
    text = message.text
    if len(text) > LONGEST_MESSAGE:
        whole = agent.attachments / f"{message.id}.txt"
        durable.write(whole, text.encode())
        text = f"{clip(text, LONGEST_MESSAGE)}\n[The whole message is in {whole}]"
    header = " ".join(f'{name}="{escape(value)}"' for name, value in attributes.items() if value)
    return f"<message {header}>\n{_defused(text)}\n</message>"


def _defused(text: str) -> str:
    """No text can close its frame or open another."""
    return re.sub(r"<(?=\W*(?:message|state))", "&lt;", text, flags=re.IGNORECASE)


def _state(view: View) -> str:
    ledger = view.ledger
    lines = [f"Workspace: {workspaces.location(view)}"]
    if item := view.items.records.get(ledger.current):
        values = {"plan_status": item.plan_status} | to_values(item)
        lines.append(f"Current WorkItem {ledger.current}: {json.dumps(values, ensure_ascii=False)}")
    else:
        lines.append("No current WorkItem.")
    lines += [f"You are waiting for {own.wait}" for own in ledger.waits]
    lines += _listed(
        "Other open WorkItems",
        [
            f"{name} ({one_line(standing.reason or standing.status)}): {one_line(view.items.records[name].objective)}"
            for name, standing in turns.backlog_of(view).items()
            if name != ledger.current
        ],
    )
    lines += _listed(
        "Running tasks", [f"{name}: {task.spec.summary}" for name, task in ledger.tasks.items() if task.report]
    )
    lines += _listed(
        "Timers",
        [
            f"{timer['id']} (next at {timer['next_fire_at']}): {one_line(timer['summary'])}"
            for timer in reports.all_timers(view)
            if timer["status"] == "active"
        ],
    )
    lines += _listed("Callbacks", [f"{spec.id}: {one_line(spec.summary)}" for spec in callbacks.active(view)])
    body = _defused("\n".join(lines))
    return f'<state at="{to_the_second(view.now)}">\n{body}\n</state>'


def _listed(title: str, rows: list[str]) -> list[str]:
    more = [f"- and {len(rows) - LISTED} more"] if len(rows) > LISTED else []
    return [f"{title}:", *(f"- {row}" for row in rows[:LISTED]), *more] if rows else []
