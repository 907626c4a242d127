"""Making the agent of an ephemeral job, and clearing it away. `home/ephemeral.py` explains the slots."""

import os
import shutil
import signal
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from holon.core.actors import RUNTIME
from holon.core.errors import HolonError, explain
from holon.core.names import ephemeral_name, slot_in
from holon.home import ephemeral, skeleton, templates
from holon.home.layout import Agent, Home, scan, tilde
from holon.home.store import Store
from holon.system import durable, git, locks
from holon.tasks.control import Keeper
from holon.work import control, tasks, worktrees
from holon.work.changes import changing

RUNNER_SECONDS = 3  # for a runner to leave by itself

# Not copied: the original's own work and past, and the hooks that report on them.
_LEFT_BEHIND = (
    *("state", "inbox", "workspace", "worktrees", "work-items", "timers", "briefs", "memory", "hooks"),
    *(".git", ".gitignore"),
)
_COPIED_FOLDERS = ("skills", "bin")


def create(home: Home, slot: int, original: Agent | Path, payer: str) -> Agent:
    """Modelled on an agent, or on a template's folder. The caller holds the slot."""
    ephemeral.set_payer(home, slot, payer)
    agent = Agent(home, ephemeral_name(slot, ""))
    with skeleton.building(agent) as draft:
        if isinstance(original, Agent):
            _copy_set_up(original, draft)
        else:
            for relative in templates.files_of(original):
                if relative.parts[0] not in _LEFT_BEHIND:
                    templates.copy(original / relative, draft.path / relative)
    return agent


def _copy_set_up(original: Agent, draft: Agent) -> None:
    """Links are followed, or a linked agent.toml would be lost. A folder of unknown use may be huge, and is linked."""
    for path in original.path.iterdir():
        if path.name in _LEFT_BEHIND:
            continue
        if path.is_file():
            shutil.copy(path, draft.path / path.name)
        elif path.is_dir() and path.name in _COPIED_FOLDERS:
            shutil.copytree(path, draft.path / path.name, symlinks=True)
        elif path.is_dir():
            (draft.path / path.name).symlink_to(path)


def clear_abandoned(home: Home, tell: Callable[[str], None]) -> None:
    """The jobs whose command has died. If another process is at it, this returns when that one is done."""
    try:
        with home.lock("abandoned-jobs"):
            for slot in ephemeral.folders(home):
                with locks.lifetime_lock(ephemeral.slot_lock(home, slot)) as won:
                    if won:
                        clear(home, slot, tell)
    except (HolonError, OSError) as error:  # which must not stop a command or a driver that only came by
        tell(f"an ephemeral job that was killed cannot be cleared away: {explain(error)}")


def clear(home: Home, slot: int, tell: Callable[[str], None]) -> None:
    """The caller holds the slot. If this is cut short, the slot's next holder finishes it."""
    halted: set[str] = set()
    while running := {name for name in ephemeral.folders(home).get(slot, ()) if slot_in(name)} - halted:
        for name in running:  # of which one may be making a child just now
            _halt(Agent(home, name))
        halted |= running
    for agent in (Agent(home, name) for name in halted):
        _await_tasks(agent)
        _save_uncommitted_work(agent, tell)
        agent.path.rename(agent.path.with_name(f".{agent.name}.deleted"))
    for name in ephemeral.folders(home).get(slot, ()):
        durable.remove_tree(home.agents / name)


def _halt(agent: Agent) -> None:
    """Through the journal if that can be written, and by signals in any case."""
    with suppress(HolonError, OSError), changing(Store(agent, rings=False), RUNTIME) as change:
        control.stop(change)
        for name in list(change.ledger.tasks):
            tasks.stop(change, name, report=False)
    if not locks.await_release(agent.run_lock, RUNNER_SECONDS):
        locks.signal_holder(agent.run_lock, signal.SIGKILL)
        locks.await_release(agent.run_lock, RUNNER_SECONDS)
    for name in tasks.ids(agent):
        Keeper(agent, name).stop()


def _await_tasks(agent: Agent) -> None:
    for keeper in (Keeper(agent, name) for name in tasks.ids(agent)):
        locks.await_release(keeper.lock, tasks.STOPPING_SECONDS)
        keeper.end_orphans(keeper.state())


def _save_uncommitted_work(agent: Agent, tell: Callable[[str], None]) -> None:
    for path in (Path(entry.path) for entry in scan(agent.worktrees)):
        if not worktrees.remove_if_clean(path):
            kept = agent.home.kept_worktrees / f"{agent.name}-{path.name}"
            agent.home.make_state_folder()
            durable.make_folder(kept.parent)
            os.rename(path, kept)
            with suppress(HolonError):
                git.run(kept, "worktree", "repair")
            tell(f"an ephemeral job has left uncommitted work, which is kept in {tilde(kept)}")
