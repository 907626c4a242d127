"""Where the built-in loop deals with a model that goes in circles. `work/circles.py` has the rule."""

from holon.home.store import Change
from holon.runtime import parking
from holon.runtime.run import Run
from holon.work import checkpoints, circles


def look_at_files_if_in_doubt(run: Run) -> None:
    """Before a step. A command may both edit and test, and then only the workspace shows that it got on."""
    ledger = run.store.ledger
    if ledger.progress.may_have_edited and (circles.is_warning_due(ledger) or circles.is_question_due(ledger)):
        checkpoints.bring_up_to_date(run.store)


def intervene(change: Change) -> bool:
    """Once the news has been delivered, which may end the circle. Returns whether it took the place of a request."""
    if circles.is_warning_due(change.ledger):
        circles.warn(change)
    elif not circles.is_question_due(change.ledger):
        return False
    elif not circles.ask(change):
        reason = f"it is going in circles: its last {change.ledger.progress.idle_steps} steps brought nothing new"
        parking.park(change, reason, f"tell it how to go on, then type `holon agent start {change.agent.name}`")
    return True
