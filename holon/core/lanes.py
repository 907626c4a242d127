"""An agent's time as a lane: when it worked, waited and was held, and when something failed or was finished."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from msgspec import Struct

from holon.core import entries as e
from holon.core.callback_tokens import hidden
from holon.core.text import one_line

SpanKind = Literal["wait", "held", "you", "work"]  # "you" is a wait for the operator


class Span(Struct, kw_only=True):
    kind: SpanKind
    start: datetime
    end: datetime


class Mark(Struct, kw_only=True):
    kind: Literal["failure", "completed"]
    at: datetime
    text: str


def lane_of(entries: Iterable[e.Entry], since: datetime, now: datetime) -> tuple[list[Span], list[Mark]]:
    """Entries from before `since` tell what was under way by then. Spans of one kind never overlap."""
    reasons: dict[SpanKind, set[str]] = {"wait": set(), "held": set(), "you": set(), "work": set()}
    began: dict[SpanKind, datetime] = {}
    spans, marks = [], []
    for entry in entries:
        if isinstance(entry, e.Renamed) and entry.kind == "work_item":
            reasons["wait"] = {entry.new if name == entry.old else name for name in reasons["wait"]}
        for kind, reason, holds in _turning_points(entry):
            if holds:
                reasons[kind].add(reason)
                began.setdefault(kind, max(entry.at, since))
            else:
                reasons[kind].discard(reason)
                if not reasons[kind] and (start := began.pop(kind, None)) and entry.at > since:
                    spans.append(Span(kind=kind, start=start, end=entry.at))
        if entry.at >= since and (mark := _mark(entry)):
            marks.append(mark)
    spans += [Span(kind=kind, start=start, end=max(start, now)) for kind, start in began.items()]
    return sorted(spans, key=lambda span: span.start), marks


def _turning_points(entry: e.Entry) -> list[tuple[SpanKind, str, bool]]:
    """Each is a kind of span, a reason for one, and whether that reason holds from here on."""
    match entry:
        case e.TurnStarted() | e.Resumed():
            return [("work", "turn", True)]
        case e.TurnEnded() | e.Paused():
            return [("work", "turn", False)]
        case e.Parked() | e.Stopped():
            return [("work", "turn", False), ("held", "agent", True)]
        case e.Started():
            return [("held", "agent", False)]
        case e.Raised() if entry.notice.is_waiting:
            return [("you", entry.notice.id, True)]
        case e.Cleared():
            return [("you", name, False) for name in entry.notices]
        case e.Created(kind="work_item") | e.Changed(kind="work_item") if "wait" in entry.values:
            return [("wait", entry.id, bool(entry.values["wait"]))]
        case e.Seen(kind="work_item"):
            return [("wait", entry.id, bool(entry.values and entry.values.get("wait")))]
        case e.Briefed():
            return [("wait", entry.work_item, False)]
        case e.AgentWaits():
            return [("wait", f"/{entry.job.id if entry.job else ''}", entry.wait is not None)]
    return []


def _mark(entry: e.Entry) -> Mark | None:
    match entry:
        case e.Raised() if entry.notice.kind == "failure":
            return Mark(kind="failure", at=entry.at, text=one_line(hidden(entry.notice.text), 200))
        case e.Briefed(outcome="completed"):
            return Mark(kind="completed", at=entry.at, text=one_line(entry.text.partition("\n")[0].lstrip("# "), 200))
    return None
