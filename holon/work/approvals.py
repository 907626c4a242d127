"""A command that matches `ask` is a task that starts only when the operator says so. Its id is the approval's."""

from holon.core.entries import Approved
from holon.core.names import resolve_id
from holon.home.layout import Home
from holon.home.store import Change, Store, View
from holon.work import authority, messages, tasks


def waiting(view: View) -> list[str]:
    return [name for name, task in view.ledger.tasks.items() if task.awaits_approval]


def settle(change: Change, wanted: str, *, approve: bool, reason: str = "") -> str:
    authority.require_operator("approve or deny a command")
    name = _resolve(wanted, waiting(change))
    spec = change.ledger.tasks[name].spec
    if approve:
        change.record(Approved(id=name))
        tasks.launch(change, spec)
    else:
        text = f"I denied task {name}, so its command has not run. Do not seek another way to the same end."
        text += f"\nMy reason: {reason}" if reason.strip() else ""
        messages.post(change, "operator", text.strip(), source=name, work_item=spec.work_item)
        tasks.stop(change, name, report=False)
    return name


def find_asker(home: Home, wanted: str) -> Store:
    stores = {name: store for store in map(Store, home.all_agents()) for name in waiting(store.view())}
    return stores[_resolve(wanted, list(stores))]


def _resolve(wanted: str, known: list[str]) -> str:
    return resolve_id("waiting approval", wanted, known, "`holon status` shows those that wait on you")
