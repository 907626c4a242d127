from typing import Annotated, Literal

from holon.core import replies
from holon.core.briefs import Account
from holon.core.entries import Yielded
from holon.core.errors import HolonError
from holon.core.ledger.turn import Step
from holon.core.records import Values
from holon.home.store import Change
from holon.tools.base import Call, Tool
from holon.tools.items import ItemId
from holon.work import checkpoints, items, verification


class CompleteWorkItem(Tool, frozen=True, kw_only=True):
    """Finish an item and write its brief for the operator. Call it last, once you have seen your results and ticked off
    your steps. Ends the turn; if the item has verify, Holon then runs that, and wakes you if it fails."""

    summary: Annotated[str, "what was done"]
    why: Annotated[str, "the reasons for your choices"] = ""
    changes: list[str] = []
    verification: Annotated[str, "what you ran and saw that answers done_when; say what you did not check"] = ""
    outcome: Literal["completed", "failed"] = "completed"
    work_item_id: ItemId = None

    def run(self, call: Call) -> Values:
        call.actor.require_may_change(call.store.agent.name)
        view = call.store.view()
        if call.key not in view.ledger.effects.results:
            name = items.find_open(view, self.work_item_id)
            if self.outcome == "completed":
                verification.prepare(call.store, name)
            checkpoints.bring_up_to_date(call.store)
        return call.once(self.change)

    def change(self, change: Change) -> Values:
        name, turn, summary = items.find_open(change, self.work_item_id), change.ledger.turn, self.summary
        if turn and turn.step.calls:  # the built-in loop; a program cannot read messages until its next turn
            if items.unread_edits(change, name) & {"objective", "done_when", "verify"}:
                raise HolonError("the operator has just changed what the item asks for; read that first")
            if self.outcome == "completed" and (refusal := _refusal(change, turn.step, name)):
                return {"error": f"not completed: {refusal}"}
            summary = _with_text_beside_it(summary, turn.step.text)
        account = Account(summary, self.why, self.changes, self.verification)
        check = verification.complete(change, name, self.outcome, account)
        change.record(Yielded())
        if check:
            detail = (
                f"not completed yet: when this turn ends, Holon runs `{check.command}`, and wakes you if that fails"
            )
            return {"work_item_id": name, "state": "open", "brief": None, "status": "verifying", "detail": detail}
        return {"work_item_id": name, "state": self.outcome, "brief": str(change.agent.brief(name))}


def _refusal(change: Change, step: Step, name: str) -> str:
    if step.unsettled:
        return f"in this same reply, {', and '.join(step.unsettled)}; look at that or wait for it, then decide again"
    if later := [call.name for call in step.calls[1:] if call.name != CompleteWorkItem.__name__]:
        return f"{later[0]} comes after it in this same reply; look at that result, then decide again"
    return verification.warning_of_unfired_timer(change, name)


def _with_text_beside_it(summary: str, text: str) -> str:
    """The brief is all that the operator reads, and a model may put its answer beside the call."""
    if not summary.strip() or text in summary or replies.only_announces(text):
        return summary
    return f"{summary.rstrip()}\n\n{text}"
