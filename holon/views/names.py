"""The names and ids that exist, for a shell to complete."""

from collections.abc import Iterable

from holon.core.questions import asking
from holon.home.store import View
from holon.views.tasks import all_tasks
from holon.work import approvals


def ids(view: View, kind: str) -> Iterable[str]:
    match kind:
        case "question":
            return asking(view.items.records)
        case "approval":
            return approvals.waiting(view)
        case "task":
            return [task.id for task in all_tasks(view.agent)]
        case "callback":
            return view.ledger.callbacks
        case "timer":
            return view.timers.files
    return view.items.files
