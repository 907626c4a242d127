"""Noticing changes to the role, the settings and the standing orders. They are read afresh at every step anyway."""

from itertools import takewhile

from holon.core.entries import Ordered, OrdersAppeared, SetupSeen, TaskEnded, TurnEnded
from holon.core.errors import HolonError
from holon.core.ledger.files import STANDING_ORDERS, setup_digest
from holon.core.masking import masked
from holon.core.records import to_values
from holon.core.text import clip
from holon.home import config, standing_orders
from holon.home.journal import Journal
from holon.home.store import Change
from holon.work import messages

LONGEST_REPORT = 2000
_ORDER_LINES = "lines of standing-orders.md"  # in `Files.setup`: a digest of each, to tell which are new
_RELEVANT_SETTINGS = ("model", "fallback", "providers", "models", "limits")  # in config.toml, to an agent


def notice(change: Change) -> None:
    """Only digests are journalled, since values may be private."""
    try:
        settings = config.read_settings(change.agent)
    except HolonError:
        return
    values = {"your role, AGENTS.md": config.read_role(change.agent)}
    values |= {
        f"{key} in config.toml": value for key, value in to_values(settings.home).items() if key in _RELEVANT_SETTINGS
    }
    values |= {f"{key} in agent.toml": value for key, value in to_values(settings.agent).items()}
    if ordered := standing_orders.read(change.agent):
        values[STANDING_ORDERS] = ordered
    digests = {name: setup_digest(value) for name, value in values.items()}
    before = change.ledger.files.setup
    changed = [name for name in before | digests if name != _ORDER_LINES and before.get(name) != digests.get(name)]
    if not changed:
        return
    if before and (others := [name for name in changed if name != STANDING_ORDERS]):
        messages.post(change, "edit", f"The operator changed {'; '.join(others)}.", quiet=True)
    if before and STANDING_ORDERS in changed:
        # A command outside the sandbox can write the file too, so this names no author.
        messages.post(change, "runtime", f"There is a change in {STANDING_ORDERS}.", quiet=True)
        _report_new_orders(change, ordered)
    if ordered:
        digests[_ORDER_LINES] = " ".join(map(setup_digest, _order_lines(ordered)))
    change.record(SetupSeen(digests=digests))


def orders_have_changed(change: Change) -> bool:
    try:
        ordered = standing_orders.read(change.agent)
    except OSError:  # which must not keep the operator from stopping the agent
        return False
    return setup_digest(ordered) != change.ledger.files.setup.get(STANDING_ORDERS, setup_digest(""))


def _report_new_orders(change: Change, ordered: str) -> None:
    """Tell the operator of the lines that appeared while the agent was at work, since it may have written them."""
    newest_first = Journal(change.agent.journal).newest_holding('"type":"ordered"', '"type":"setup_seen"')
    since = takewhile(lambda entry: not isinstance(entry, SetupSeen), newest_first)
    known = set(change.ledger.files.setup.get(_ORDER_LINES, "").split())
    known |= {setup_digest(entry.text) for entry in since if isinstance(entry, Ordered)}
    new = [line for line in _order_lines(ordered) if setup_digest(line) not in known]
    if new and _was_at_work(change):
        text = clip(masked(change.provider_keys, "\n".join(new)), LONGEST_REPORT)
        change.record(OrdersAppeared(text=text, file=str(change.agent.standing_orders)))


def _order_lines(ordered: str) -> list[str]:
    return list(dict.fromkeys(line.strip().removeprefix("- ") for line in ordered.splitlines() if line.strip()))


def _was_at_work(change: Change) -> bool:
    """Whether a turn or a task is running, or has ended since the file was written."""
    if change.ledger.turn or any(not task.role.speaks_as_operator for task in change.ledger.tasks.values()):
        return True
    try:
        written_at = change.agent.standing_orders.stat().st_ctime
    except OSError:
        return False
    since = takewhile(
        lambda entry: entry.at.timestamp() >= written_at and not isinstance(entry, SetupSeen),
        Journal(change.agent.journal).newest_first(),
    )
    return any(isinstance(entry, TurnEnded | TaskEnded) for entry in since)
