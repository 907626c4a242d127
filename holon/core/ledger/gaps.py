"""Going on from a journal that has lost entries: what follows a gap often shows what must have stood in it."""

from collections.abc import Collection, Mapping

from holon.core import entries as e
from holon.core.ledger.callbacks import Callback
from holon.core.ledger.turn import Turn

LOST_RESULT = {"error": "its result was lost to damage in the journal; it may have had effects"}
LOST_MESSAGES = "(What you were told here was lost to damage in the journal.)"


def implied_by(entry: e.Entry, turn: Turn | None, history: list[e.History], tasks: Collection[str]) -> e.Entry | None:
    """An entry that must have come before this one, and has not."""
    call = turn.step.calls[0] if turn and turn.step.calls else None
    match entry:
        case e.Delivered() if turn is None:
            return e.TurnStarted(seq=entry.seq - 1, at=entry.at)
        case e.ToolResult() if turn and call and entry.call != call.id:
            is_for_a_later_call = any(later.id == entry.call for later in turn.step.calls)
            return _lost_result(call, entry) if is_for_a_later_call else None
        case e.Delivered(text=text) if call and text:
            return _lost_result(call, entry)
        case e.Reply() | e.Compacted() | e.TurnEnded() | e.TurnStarted() if call:
            return _lost_result(call, entry)
        case e.TurnStarted() if turn:
            return e.TurnEnded(seq=entry.seq - 1, at=entry.at)
        case e.Reply() if turn and (not history or isinstance(history[-1], e.Reply)):
            return e.Delivered(seq=entry.seq - 1, at=entry.at, messages=[], text=LOST_MESSAGES)
    if (name := _task_reported_by(entry)) in tasks:
        return e.TaskEnded(seq=entry.seq - 1, at=entry.at, id=name, status="interrupted")
    return None


def verdict_in(gap: e.Lost, pending: list[e.Message], callbacks: Mapping[str, Callback]) -> e.CallbackChecked | None:
    """A held delivery's message comes just before its verdict, without which it would be delivered again."""
    last = pending[-1] if pending else None
    if last and last.seq == gap.first - 1 and (callback := callbacks.get(last.source)) and callback.tries:
        return e.CallbackChecked(seq=gap.first, at=gap.at, id=last.source, outcome="passed")
    return None


def _task_reported_by(entry: e.Entry) -> str:
    match entry:
        case e.Message(origin="task"):
            return entry.source
        case e.ToolResult(name="ExecCommand", result={"task_id": str(name), "status": "completed" | "failed"}):
            return name
    return ""


def _lost_result(call: e.ToolCall, before: e.Entry) -> e.ToolResult:
    return e.ToolResult(seq=before.seq - 1, at=before.at, call=call.id, name=call.name, result=dict(LOST_RESULT))
