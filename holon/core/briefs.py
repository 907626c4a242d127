"""The brief: what was done, why, and how it was verified."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple, cast

from holon.core.callback_tokens import hidden
from holon.core.items import Outcome, WorkItem
from holon.core.text import one_line
from holon.core.times import to_the_second


class Account(NamedTuple):
    """What is said about an item by whoever ends it."""

    summary: str
    why: str = ""
    changes: Sequence[str] = ()
    verification: str = ""


def write_brief(name: str, item: WorkItem, outcome: Outcome, now: datetime, account: Account) -> str:
    summary, why, changes, verification = account
    criteria = f"Done when: {item.done_when.strip()}\n\n" if item.done_when.strip() else ""
    sections = {
        "What was done": summary,
        "Why": why or f"The objective was: {item.objective}",
        "Changes": "\n".join(f"- {change.strip()}" for change in changes),
        "Verification": criteria + (verification.strip() or "Not verified."),
    }
    header = f"{title_of(item)}\n\n- WorkItem: {name}\n- Outcome: {outcome}\n- Ended: {to_the_second(now)}\n"
    body = "".join(f"\n## {title}\n\n{text.strip()}\n" for title, text in sections.items() if text.strip())
    return hidden(header + body)


def title_of(item: WorkItem) -> str:
    return f"# {one_line(hidden(item.objective))}"


def outcome_of(brief: str) -> Outcome:
    stated = re.search(r"^- Outcome: (completed|failed|cancelled)", brief, re.MULTILINE)
    return cast(Outcome, stated[1]) if stated else "completed"
