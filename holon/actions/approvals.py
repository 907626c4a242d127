"""Approving or denying a command that waits for the operator."""

from functools import partial

from holon.core import entries as e
from holon.core.actors import Actor
from holon.core.records import Values
from holon.core.roles import ROLES
from holon.home.store import Change, Store
from holon.work import approvals, callbacks, checkpoints, messages, tasks, timers, waits
from holon.work.changes import changing, once
from holon.work.waits import polling


def settle(actor: Actor, store: Store, wanted: str, *, approve: bool, reason: str = "", key: str | None = None) -> str:
    """Gives the approval's id."""

    def find_and_decide(change: Change) -> Values:
        name = approvals.resolve(wanted, approvals.waiting(change))
        decide(change, name, approve=approve, reason=reason)
        return {"id": name, "approved": approve}

    with changing(store, actor) as change:
        actor.require_operator("approve or deny a command")
        return str(once(change, key, find_and_decide)["id"])


def decide(change: Change, name: str, *, approve: bool, reason: str) -> None:
    spec = change.ledger.tasks[name].spec
    if approve:
        change.record(e.Approved(id=name))
        change.afterwards.append(partial(checkpoints.settle, change.store))
        tasks.launch(change, spec)
    else:
        _deny(change, spec, reason)


def _deny(change: Change, spec: e.TaskStarted, reason: str) -> None:
    text = f"I denied task {spec.id}, so its command has not run. Do not seek another way to the same end."
    if ROLES[spec.role].repeats:
        owner = "your wait" if spec.role == "until" else spec.summary
        text += f" It was the check of {owner}, which is therefore cancelled."
    if reason.strip():
        text += f"\nMy reason: {reason.rstrip()}"
    waiting = polling.with_key(waits.all_waits(change), spec.summary)
    messages.post(
        change, "operator", text, source=spec.id, work_item=spec.work_item, job=waiting.job if waiting else None
    )
    tasks.stop(change, spec.id, report=False)
    # A check would ask again at its next run.
    if spec.role == "check" and change.timers.get(spec.summary):
        timers.cancel(change, spec.summary)
    elif spec.role == "callback":
        callbacks.cancel(change, spec.summary)
    elif waiting:
        waiting.replace_with(change, None)
