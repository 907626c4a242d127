"""Mending an agent's state/. Every sound entry is kept, and what is damaged is set aside before it is replaced."""

import zlib
from pathlib import Path

import msgspec

from holon.admin import damage
from holon.admin.damage import Damage
from holon.core.actors import RUNTIME, Actor
from holon.core.errors import HolonError, explain
from holon.core.salvage import Flaw
from holon.home import formats
from holon.home.layout import Agent
from holon.home.store import Store
from holon.system import durable, locks
from holon.work import messages
from holon.work.changes import changing

NEWS = "Your journal was damaged, and some steps are missing from it. Look before you repeat anything that has effects."


class Mended(msgspec.Struct):
    id: str  # the file, from the agent's directory on
    agent: str
    path: Path
    flaws: list[Flaw]
    lost_entries: list[tuple[int, int]]  # the first and the last of each gap
    set_aside: Path | None


def repair(actor: Actor, agents: list[Agent], *, dry_run: bool) -> tuple[list[Mended], list[str]]:
    """What has been mended, or would be; and what went wrong for any agent, which does not hold up the others."""
    actor.require_operator("repair an agent")
    mended: list[Mended] = []
    failures = []
    for agent in (agent for agent in agents if agent.state.is_dir()):
        try:
            if dry_run:
                mended += [_account(agent, found) for found in damage.in_agent(agent)]
            else:
                _repair(agent, mended)
        except (HolonError, OSError) as error:
            failures.append(f"{agent.name}: {explain(error)}")
    return mended, failures


def _repair(agent: Agent, mended: list[Mended]) -> None:
    """It adds to `mended` as it goes, so that what is done is reported even if a later step fails."""
    if not damage.in_agent(agent):
        return
    formats.migrate(agent.home)
    with locks.lifetime_lock(agent.run_lock) as won:
        if not won:
            raise HolonError(f"it is at work; type `holon agent stop {agent.name}` first, or wait until it sleeps")
        with locks.short_lock(agent.write_lock):
            in_journal = list(damage.in_journal(agent))
            durable.discard(agent.cache)
            mended += [_mend(agent, found) for found in in_journal]
        store = Store(agent)
        with store.change(RUNTIME) as change:
            mended += [_mend(agent, found) for found in list(damage.in_other_files(change))]
        if _has_gap_in_history(store, in_journal):
            with changing(store, RUNTIME) as change:
                messages.post(change, "runtime", NEWS, quiet=True)
    agent.ring()


def _has_gap_in_history(store: Store, in_journal: list[Damage]) -> bool:
    """Whether something is lost from the part of the journal that the model is still shown."""
    shown_from = min((entry.seq for entry in store.ledger.history if entry.seq), default=store.ledger.seq)
    return any(gap.seq >= shown_from - 1 for found in in_journal for gap in found.lost)


def _mend(agent: Agent, found: Damage) -> Mended:
    account = _account(agent, found)
    if account.set_aside:
        durable.write(account.set_aside, found.aside, 0o600)
    found.mend()
    return account


def _account(agent: Agent, found: Damage) -> Mended:
    name = "-".join(found.path.relative_to(agent.state).parts)
    aside = agent.damaged / f"{name}.{zlib.crc32(found.aside):08x}" if found.aside else None
    lost = [(gap.first, gap.seq) for gap in found.lost]
    return Mended(str(found.path.relative_to(agent.path)), agent.name, found.path, found.flaws, lost, aside)
