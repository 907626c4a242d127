"""Where the engines stop an agent that goes in circles. `work/circles.py` has the rule."""

from holon.home.store import Change
from holon.runtime import parking
from holon.runtime.run import Run
from holon.work import checkpoints, circles


def look_at_files_if_in_doubt(run: Run) -> None:
    """Before a step. A command may both edit and test, and then only the workspace shows that it got on."""
    ledger = run.store.ledger
    if ledger.progress.may_have_edited and (circles.is_warning_due(ledger) or circles.is_question_due(ledger)):
        checkpoints.bring_up_to_date(run.store)


def stop_if_due(change: Change) -> bool:
    if not circles.is_question_due(change.ledger):
        return False
    if not circles.ask(change):
        reason = f"it is going in circles: its last {change.ledger.progress.idle_steps} steps brought nothing new"
        parking.park(change, reason, f"tell it how to go on, then type `holon agent start {change.agent.name}`")
    return True
