"""What to tell a person who has just given an agent work."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

from holon.cli.output import note
from holon.core.errors import HolonError
from holon.drivers import choice
from holon.home import config
from holon.home.store import Store
from holon.system import locks
from holon.work import authority

if TYPE_CHECKING:
    from holon.views.doctor import Finding


def warn(findings: Iterable["Finding"]) -> None:
    for finding in findings:
        if finding.level != "ok":
            note(f"Warning: {finding.text}")


def warn_if_nothing_will_happen(store: Store, *, unless_captured: bool = False) -> None:
    """`unless_captured` is for a command whose id a script reads, and is likely to wait on next."""
    agent, ledger = store.agent, store.ledger
    if authority.calling_agent() == agent.name:
        return
    try:
        config.read_engine(agent)
    except HolonError as error:
        note(f"Saved, but {error}")
    else:
        if not config.runs_here(settings := config.read_settings(agent)):
            note(f"Saved, but {agent.name} runs only on {settings.agent.host}, and only tracked files get there.")
        elif ledger.control.stopped:
            note(f"Saved, but {agent.name} is stopped; `holon agent start {agent.name}` lets it go on.")
        elif ledger.control.parked:
            note(f"Saved, but {agent.name} is parked: {ledger.control.parked}")
    if unless_captured and not sys.stdout.isatty():
        return
    if not choice.current(agent.home) and locks.holder(agent.run_lock) is None:
        note("Saved, but nothing is running to act on it: type `holon daemon start`, or `holon tick` for one pass.")
