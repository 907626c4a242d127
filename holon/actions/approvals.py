"""Approving or denying a command that waits for the operator."""

from functools import partial

from holon.core import entries as e
from holon.core.actors import Actor
from holon.core.records import Values
from holon.home.store import Change, Store
from holon.work import approvals, callbacks, checkpoints, messages, tasks
from holon.work.changes import changing, once


def settle(actor: Actor, store: Store, wanted: str, *, approve: bool, reason: str = "", key: str | None = None) -> str:
    """Gives the approval's id."""

    def decide(change: Change) -> Values:
        name = approvals.resolve(wanted, approvals.waiting(change))
        spec = change.ledger.tasks[name].spec
        if approve:
            change.record(e.Approved(id=name))
            change.afterwards.append(partial(checkpoints.settle, store))
            tasks.launch(change, spec)
        else:
            _deny(change, spec, reason)
        return {"id": name, "approved": approve}

    with changing(store, actor) as change:
        actor.require_operator("approve or deny a command")
        return str(once(change, key, decide)["id"])


def _deny(change: Change, spec: e.TaskStarted, reason: str) -> None:
    text = f"I denied task {spec.id}, so its command has not run. Do not seek another way to the same end."
    if spec.role == "callback":
        text += f" It was the check of callback {spec.summary}, which is therefore cancelled."
    if reason.strip():
        text += f"\nMy reason: {reason.rstrip()}"
    messages.post(change, "operator", text, source=spec.id, work_item=spec.work_item)
    tasks.stop(change, spec.id, report=False)
    if spec.role == "callback":
        callbacks.cancel(change, spec.summary)
