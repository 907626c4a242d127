"""What the agent has spent, in a turn and on an item. `home/spending.py` has what is spent in a day."""

from collections.abc import Mapping

from holon.core import entries as e
from holon.core.entries import Spent
from holon.core.ledger.items import Items
from holon.core.ledger.parts import Part, rename_key
from holon.core.ledger.tasks import Task
from holon.core.spend import spent_by


class Spending(Part):
    steps: int = 0  # in the latest turn
    turn: Spent = Spent()
    items: dict[str, Spent] = {}  # by each open item, with the children that it started
    totals: dict[str, Spent] = {}  # the same, but not set back when the operator grants the allowance again
    unowned: Spent = Spent()  # in the open turn, before it had an item
    ever: Spent = Spent()  # with its children's

    def on_item(self, name: str) -> Spent:
        return self.items.get(name, Spent())

    def total_of(self, name: str) -> Spent:
        return self.totals.get(name, Spent())


def fold(spending: Spending, entry: e.Entry, items: Items, tasks: Mapping[str, Task], is_parked: bool) -> None:
    """`items`, `tasks` and whether a turn `is_parked` are as they stood before the entry."""
    match entry:
        case e.TurnStarted():
            spending.steps, spending.turn = 0, Spent()
        case e.Picked():
            spending.totals[entry.work_item] = spending.total_of(entry.work_item).plus(spending.unowned)
            spending.unowned = Spent()
        case e.Reply() | e.Compacted() | e.Unanswered():
            if isinstance(entry, e.Reply):
                spending.steps += 1
            if entry.usage:
                spent = spent_by(entry.usage)
                spending.turn = spending.turn.plus(spent)
                _charge(spending, spent, items, items.current)
                if not items.current:
                    spending.unowned = spending.unowned.plus(spent)
        case e.TurnEnded():
            spending.unowned = Spent()
        case e.TaskEnded() if task := tasks.get(entry.id):
            _charge(spending, entry.spent, items, task.spec.work_item)
        case e.Started(by_operator=True) if is_parked:  # the operator grants as much again
            spending.steps, spending.turn = 0, Spent()
            spending.items.pop(items.current, None)
        case e.Seen(kind="work_item", values=None):
            spending.items.pop(entry.id, None)
            spending.totals.pop(entry.id, None)
        case e.Renamed(kind="work_item"):
            rename_key(spending.items, entry)
            rename_key(spending.totals, entry)


def _charge(spending: Spending, spent: Spent, items: Items, name: str) -> None:
    spending.ever = spending.ever.plus(spent)
    if name in items.efforts:
        spending.items[name] = spending.on_item(name).plus(spent)
        spending.totals[name] = spending.total_of(name).plus(spent)
