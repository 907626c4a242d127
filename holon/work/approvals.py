"""A command that matches `ask` is a task that starts only when the operator says so. Its id is the approval's."""

from holon.core.names import resolve_id
from holon.home.layout import Agent, Home
from holon.home.store import Store, View
from holon.work.lookup import views_to_search


def waiting(view: View) -> list[str]:
    return [name for name, task in view.ledger.tasks.items() if task.awaits_approval]


def find_asker(home: Home, wanted: str) -> Store:
    stores = {name: view.store for view in views_to_search(home, wanted, Agent.tasks) for name in waiting(view)}
    return stores[resolve(wanted, list(stores))]


def resolve(wanted: str, known: list[str]) -> str:
    return resolve_id("waiting approval", wanted, known, "`holon status` shows those that wait on you")
