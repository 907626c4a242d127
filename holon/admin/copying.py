"""Making a new agent from another's files. Nothing of its run state is copied, so nothing is done twice unasked."""

import os
import shutil
from pathlib import Path

from holon.admin.agents import require_made, require_unused
from holon.core.actors import Actor
from holon.core.errors import HolonError
from holon.core.names import check_name
from holon.core.timers import Timer
from holon.home import documents, formats, relocation
from holon.home.folders import Folder
from holon.home.layout import Agent, tilde
from holon.home.store import Store, make_state_folder
from holon.system import durable, locks

LOCK_SECONDS = 600
_NEVER_COPIED = (".git", "state", "inbox", "worktrees")
_WORK = ("work-items", "briefs", Agent.stop_file.relative)
_WRITTEN_BY_HOLON = ("work-items", "timers", "briefs")


def copy(actor: Actor, store: Store, name: str, *, with_work: bool) -> tuple[Agent, list[str]]:
    """Gives the copy, and the timers that were paused in it. It is built under a hidden name."""
    actor.require_operator("copy an agent")
    source, home = store.agent, store.agent.home
    made, draft = Agent(home, check_name("an agent", name)), Agent(home, ".copy.new")
    require_made(source)
    require_unused(made)
    formats.migrate(home)
    with locks.slow_lock(home.lock_file("copying"), LOCK_SECONDS, "copying an agent"):
        durable.remove_tree(draft.path)
        try:
            _copy_files(store, draft, with_work=with_work)
            relocation.move_paths_in_files(draft, {str(source.path): str(made.path)})
            paused = [] if with_work else _pause_timers(draft)
            _sync(draft.path)
            with home.lock("setup"):
                require_unused(made)
                draft.path.rename(made.path)
                durable.sync_folder(home.agents)
        finally:
            durable.remove_tree(draft.path)
    return made, paused


def _copy_files(store: Store, draft: Agent, *, with_work: bool) -> None:
    source, left_out = store.agent.path, _NEVER_COPIED if with_work else (*_NEVER_COPIED, *_WORK)
    names = [name for name in os.listdir(source) if name not in left_out]
    durable.make_folder(draft.path)
    for name in (name for name in names if name not in _WRITTEN_BY_HOLON):
        _copy(source / name, draft.path / name, follow_links=name == Agent.config.relative)
    with store.held():  # so that no item is caught between its end and its brief
        for name in (name for name in _WRITTEN_BY_HOLON if name not in left_out):
            _copy(source / name, draft.path / name, follow_links=True)
    for folder in (draft.work_items, draft.timers, draft.briefs, draft.inbox, draft.workspace):
        if not os.path.lexists(folder):
            folder.mkdir()
    make_state_folder(draft)


def _copy(source: Path, target: Path, *, follow_links: bool) -> None:
    """Holon writes through a link, so what it writes to must be the copy's own. Sockets and FIFOs are left out."""
    try:
        if source.is_symlink() and not follow_links:
            target.symlink_to(source.readlink())
        elif source.is_dir():
            target.mkdir()
            for inner in source.iterdir():
                _copy(inner, target / inner.name, follow_links=follow_links)
            shutil.copymode(source, target)
        elif source.is_file():
            shutil.copy2(source, target)
    except FileNotFoundError:
        return  # the agent is at work, and has just removed it
    except PermissionError:
        raise HolonError(f"{tilde(source)} cannot be read, so nothing was copied; mend that, or move it away") from None


def _pause_timers(draft: Agent) -> list[str]:
    """Those that have ended, or that belong to an item, are removed."""
    timers = Folder(draft, "timer", Timer)
    timers.refresh()
    paused = []
    for name, timer in timers.records.items():
        if timer.work_item or not timer.is_open:
            timers.path(name).unlink()
        else:
            documents.change(timers.path(name), Timer, {"status": "paused"}, was={"status": "active"})
            paused.append(name)
    return paused


def _sync(top: Path) -> None:
    for folder, _, names in os.walk(top):
        for path in (Path(folder, name) for name in names):
            if not path.is_symlink():
                with open(path, "rb") as file:
                    os.fsync(file.fileno())
        durable.sync_folder(Path(folder))
