"""A command that matches `ask` is a task that starts only when the operator says so. Its id is the approval's."""

from holon.core.names import resolve_id
from holon.home.layout import Home
from holon.home.store import Store, View


def waiting(view: View) -> list[str]:
    return [name for name, task in view.ledger.tasks.items() if task.awaits_approval]


def find_asker(home: Home, wanted: str) -> Store:
    stores = {name: store for store in map(Store, home.all_agents()) for name in waiting(store.view())}
    return stores[resolve(wanted, list(stores))]


def resolve(wanted: str, known: list[str]) -> str:
    return resolve_id("waiting approval", wanted, known, "`holon status` shows those that wait on you")
