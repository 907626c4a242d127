"""What the model is told besides its messages: its bearings, its notes, and the guidance for where it works.

Each is told when the history lacks it, or holds it as it no longer is. So the start of a request stays the same.
"""

import os
import zlib
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from holon.core.entries import Delivered, Reply, ToolResult
from holon.core.ledger.turn import Turn
from holon.home.store import View
from holon.runtime import framing, shares
from holon.runtime.wording import wording
from holon.views import bearings, memory
from holon.work import guidance, workspaces

FULLNESS_WARNINGS = (0.9, 0.65)  # one step can fill a third of the room, and so pass over the higher
MOST_SHARING = 4  # guides; with more, each still gets this part of their room
FILE_TOOLS = ("ReadFile", "WriteFile", "EditFile")


class Briefing(NamedTuple):
    subject: str
    text: str  # in its frame
    occasion: str = ""  # for one that is told again in the same words

    @property
    def digest(self) -> int:
        return zlib.crc32((self.text + self.occasion).encode())


def bearings_if_due(view: View, turn: Turn) -> str:
    """At the start of a turn, after a compaction, and in a workspace that is new to the history."""
    is_due = not turn.given.is_in_history or _bearings_subject(view) not in _told(view)
    return bearings.of_workspace(view) if is_due else ""


def due(view: View, turn: Turn, room: int, fullness: float, surroundings: str) -> list[Briefing]:
    told, briefings = _told(view), list(_guidance(view, shares.GUIDANCE.of(room)))
    if surroundings:
        text = framing.shortened(surroundings, shares.BEARINGS.of(room))
        briefings.append(Briefing(_bearings_subject(view), _evidence("workspace", text)))
    if not turn.given.is_in_history:  # within a turn, it knows what it has written
        notes = memory.notes(view, shares.NOTES.of(room))
        if notes or "notes" in told:
            briefings.append(Briefing("notes", _evidence("notes", notes or "Your notes have been deleted.")))
        if reports := _reports(view):
            text = framing.shortened(reports, shares.REPORTS.of(room))
            briefings.append(Briefing("reports", _evidence("reports", text)))
    if level := next((level for level in FULLNESS_WARNINGS if fullness >= level), None):
        advice = wording("save").format(memory=view.agent.memory).strip()
        since_compaction = getattr(view.ledger.history[0], "text", "")
        text = framing.frame("briefing", advice, origin="runtime", trust="runtime")
        briefings.append(Briefing(f"window {level}", text, since_compaction))
    return [briefing for briefing in briefings if told.get(briefing.subject) != briefing.digest]


def _reports(view: View) -> str:
    """Those of recurring work whose turns have left the history."""
    if view.ledger.job and view.ledger.job.fresh:
        return ""
    present = {entry.seq for entry in view.ledger.history}
    gone = [report for report in view.ledger.routines.reports if report.seq not in present]
    lines = []
    for routine in dict.fromkeys(report.routine for report in gone):
        lines.append(f"Your earlier reports for the {routine}:")
        lines += [f"- {report.at:%Y-%m-%dT%H:%MZ} {report.text}" for report in gone if report.routine == routine]
    return "\n".join(lines)


def _told(view: View) -> dict[str, int]:
    deliveries = (entry for entry in view.ledger.history if isinstance(entry, Delivered))
    return {subject: digest for entry in deliveries for subject, digest in entry.briefings.items()}


def _bearings_subject(view: View) -> str:
    return f"bearings {workspaces.location(view)}"


def _evidence(origin: str, text: str) -> str:
    return framing.frame("briefing", text, origin=origin, trust="evidence")


def _guidance(view: View, room: int) -> Iterator[Briefing]:
    places = list(dict.fromkeys(_places_of_last_step(view)))
    guides = list(dict.fromkeys(guide for place in places for guide in guidance.below_workspace(view, place)))
    for guide in guides:
        if guide.path not in places:  # or it has just been read
            yield Briefing(
                f"guidance {guide.path}", framing.framed_guide(guide, room // min(len(guides), MOST_SHARING))
            )


def _places_of_last_step(view: View) -> Iterator[Path]:
    history = view.ledger.history
    results = list(takewhile(lambda entry: not isinstance(entry, Reply | Delivered), reversed(history)))
    reply = history[-len(results) - 1] if 0 < len(results) < len(history) else None
    for result in results:
        if isinstance(result, ToolResult) and result.name in FILE_TOOLS and "path" in result.result:
            yield Path(result.result["path"])
    for call in reply.calls if isinstance(reply, Reply) else ():
        if call.name == "ExecCommand" and isinstance(inside := call.arguments.get("workdir"), str):
            yield Path(os.path.normpath(workspaces.location(view).resolve() / inside))
