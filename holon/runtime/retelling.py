"""The history in fewer or plainer words, without a model: for a summary, or for a server that rejects it as it is."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from holon.core.entries import Adjustment, Delivered, History, Reply, ToolResult
from holon.core.ledger import Ledger
from holon.core.narration import narrate
from holon.core.text import one_line, weight
from holon.runtime import framing, shares

LONGEST_SAYING = 1000
LATEST_STEPS = 20


def account(entry: History) -> str:
    return entry.text if isinstance(entry, Delivered) else ": ".join(narrate(entry) or ())


def line(entry: History, width: int = 200) -> str:
    if not isinstance(entry, Delivered):
        return one_line(account(entry), width)
    if not entry.seq:  # the last summary
        return "\n".join(entry.text.split("\n")[2:-1])
    return one_line(entry.text.partition("</state>")[2], width * 2)


def conversation(history: Sequence[History], room: int) -> str:
    """The last summary, the latest steps, and as much as fits of what was said, from the newest back."""
    summary = [framing.shortened(line(entry), shares.LAST_SUMMARY.of(room)) for entry in history[:1] if not entry.seq]
    room -= weight(summary)
    lines: list[str] = []
    for age, entry in enumerate(reversed(history[len(summary) :])):
        is_saying = isinstance(entry, Delivered) or (isinstance(entry, Reply) and not entry.calls)
        text = line(entry, LONGEST_SAYING // 2) if is_saying else line(entry) if age < LATEST_STEPS else ""
        if text and weight(text) <= room:
            lines.append(text)
            room -= weight(text)
    return "\n".join([*summary, *reversed(lines)])


def adjusted(ledger: Ledger, history: Sequence[History], since: Mapping[Adjustment, int]) -> Sequence[History]:
    """Each adjustment holds for the entries that are older than it. The journal keeps them as they were."""
    for adjustment in ("in_brief", "as_text", "drop_reasoning"):
        if before := since.get(adjustment):
            history = [_retold(ledger, one, adjustment) if one.seq < before else one for one in history]
    return history


def would_change(ledger: Ledger, adjustment: Adjustment, since: int) -> bool:
    return any(_retold(ledger, entry, adjustment) is not entry for entry in ledger.history if entry.seq > since)


def _retold(ledger: Ledger, entry: History, adjustment: Adjustment) -> History:
    if adjustment == "drop_reasoning":
        return replace(entry, native=None) if isinstance(entry, Reply) and entry.native else entry
    is_earlier = ledger.turn is not None and entry.seq < ledger.turn.id
    if isinstance(entry, Reply | ToolResult) or (adjustment == "in_brief" and is_earlier):
        text = framing.shortened(line(entry), LONGEST_SAYING) if adjustment == "in_brief" else account(entry)
        framed = framing.frame("message", text, origin="history", trust="evidence")
        return Delivered(seq=entry.seq, messages=[], text=framed)
    return entry
