"""A notice: one thing that the operator should know of, with its age and its remedy."""

import shlex
import zlib
from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from msgspec import Struct

NoticeKind = Literal["question", "approval", "blocked", "failure", "warning", "brief"]
WAITING: tuple[NoticeKind, ...] = ("question", "approval", "blocked")
BY_URGENCY: tuple[NoticeKind, ...] = (*WAITING, "failure", "warning", "brief")

Health = Literal["well", "failing", "waiting"]


class Notice(Struct, frozen=True, kw_only=True):
    id: str  # the same for as long as its cause lasts
    kind: NoticeKind
    text: str
    remedy: str
    subject: str = ""  # the WorkItem, approval, timer, callback, hook or channel that it is about
    since: datetime
    until: datetime | None = None  # when it lapses by itself

    @property
    def is_waiting(self) -> bool:
        return self.kind in WAITING

    def has_lapsed(self, now: datetime) -> bool:
        return self.until is not None and self.until <= now


def notice_id(*marks: object) -> str:
    return f"n-{zlib.crc32(ascii(marks).encode()):08x}"


def lasting_id(agent: str, topic: str, subject: str) -> str:
    """For a failure that stays the same notice, however its cause comes to be worded."""
    return notice_id(agent, topic, subject)


def urgency(notice: Notice) -> tuple[int, datetime]:
    """A key that sorts the most urgent kind first, and the oldest first within a kind."""
    return BY_URGENCY.index(notice.kind), notice.since


def health_of(notices: Iterable[Notice]) -> Health:
    kinds = {notice.kind for notice in notices}
    if "failure" in kinds:
        return "failing"
    return "waiting" if kinds.intersection(WAITING) else "well"


def command(verb: str, agent: str, *arguments: str) -> str:
    """What to type, for a remedy."""
    return f"holon {verb} {shlex.join(['--agent', agent, *arguments])}"


def how_to_settle(agent: str, kind: NoticeKind, subject: str) -> str:
    if kind == "approval":
        return f"{command('approve', agent, subject)}   (or deny)"
    if kind == "question":
        return f"{command('answer', agent, subject)} TEXT"
    return command("work-item edit", agent, subject)
