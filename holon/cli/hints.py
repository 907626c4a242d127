"""What to tell a person who has just given an agent work."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from holon.cli.context import the_actor
from holon.cli.output import note
from holon.core.findings import Finding
from holon.core.ledger.jobs import LastRun
from holon.drivers import choice
from holon.home import config
from holon.home.layout import Agent, tilde
from holon.home.store import Store
from holon.system import locks
from holon.views import holds


def warn(findings: Iterable[Finding]) -> None:
    for finding in findings:
        if finding.level != "ok":
            note(f"Warning: {finding.text}")


def warn_if_nothing_will_happen(store: Store, *, unless_captured: bool = False) -> None:
    """`unless_captured` is for a command whose id a script reads, and is likely to wait on next."""
    agent = store.agent
    if the_actor().name == agent.name:
        return
    obstacle = holds.engine_trouble(agent)
    if not obstacle and (hold := holds.hold_on(agent, config.read_settings(agent), store.ledger)):
        obstacle = f"{hold.sentence}."
    if obstacle:
        note(f"Saved, but {obstacle}")
    if unless_captured and not sys.stdout.isatty():
        return
    if not choice.current(agent.home) and locks.holder(agent.run_lock) is None:
        opening = "Also," if obstacle else "Saved, but"
        note(f"{opening} nothing is running to act on it: type `holon daemon start`, or `holon tick` for one pass.")


def tell_if_not_where_the_run_was(agent: Agent, last_run: LastRun, workspace: Path | str) -> None:
    """Straight after a `holon run`, and whenever the operator stands in its directory, they will expect that one."""
    if not last_run.workspace or os.path.realpath(last_run.workspace) == os.path.realpath(workspace):
        return
    with suppress(FileNotFoundError):  # the current directory has been removed
        if last_run.is_the_last_word or Path.cwd().is_relative_to(last_run.workspace):
            note(
                f"{agent.name} works on this in {tilde(workspace)}, not in {tilde(last_run.workspace)}, "
                "where its last `holon run` was. To go on in that folder, type `holon run` in it."
            )


def note_network_settings() -> None:
    from holon.drivers.environment import network_settings

    if names := network_settings():
        note(f"It keeps this shell's {', '.join(names)}. Install again when that changes.")
