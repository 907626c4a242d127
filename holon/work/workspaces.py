"""Where an agent's commands run."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from holon.core.errors import HolonError
from holon.home import config
from holon.home.layout import Agent, scan, tilde
from holon.home.store import Store, View
from holon.work import worktrees

if TYPE_CHECKING:
    from holon.system.sandbox import Sandbox


def configured(agent: Agent) -> Path | None:
    """Raises if agent.toml is broken, rather than send commands to the default directory."""
    written = config.read_agent_config(agent.path).workspace
    return resolved(agent, written) if written else None


def of_job(view: View) -> str:
    return view.ledger.job.workspace if view.ledger.job else ""


def of_agent(view: View) -> Path:
    return resolved(view.agent, written) if (written := view.settings.agent.workspace) else view.agent.workspace


def project(view: View, work_item: str | None = None) -> Path:
    """The directory that the item, by default the current one, is about."""
    item = view.items.records.get(view.ledger.current if work_item is None else work_item)
    if chosen := item.workspace if item else of_job(view):
        return resolved(view.agent, chosen)
    return configured(view.agent) or view.agent.workspace


def location(view: View, work_item: str | None = None) -> Path:
    """The project, or the item's worktree of it."""
    name = view.ledger.current if work_item is None else work_item
    if not name and (engine := of_engine(view)):  # it is still there after its item has ended
        return engine
    if name and view.settings.agent.workspace_mode == "worktree":
        return worktrees.counterpart(view.agent, worktrees.name_of(view, name), project(view, name))
    return project(view, name)


def of_engine(view: View) -> Path | None:
    """Where the program that is taking the turn was started to work."""
    task = view.ledger.tasks.get(view.ledger.turn.engine) if view.ledger.turn else None
    return Path(task.spec.env["HOLON_WORKSPACE"]) if task else None


def sandbox(view: View, workspace: Path | None = None) -> "Sandbox | None":
    """Around the current work. Raises if agent.toml is broken, rather than let anything run outside."""
    permissions = config.read_agent_config(view.agent.path).permissions
    if not permissions.sandbox:
        return None
    from holon.work import confinement

    return confinement.sandbox_for(view.agent, permissions, workspace or location(view))


def hand_back_git(agent: Agent) -> None:
    """Bring what sandboxed commands have staged and checked out into their repositories."""
    for entry in scan(agent.sandbox_git):
        from holon.system.git_stand_in import StandIn

        StandIn(Path(entry.path)).catch_up()


def guidance_reader(view: View) -> Callable[[Path], str]:
    """For Markdown files that the agent can write, and so can turn into links."""
    if not (fence := sandbox(view)):
        return config.read_guidance
    from holon.work import confinement

    return partial(confinement.read_guidance, fence)


def prepare(store: Store, work_item: str | None = None) -> None:
    """Make the item's worktree if it needs one. This may be slow, so it comes before taking any lock."""
    if config.read_agent_config(store.agent.path).workspace_mode == "worktree":
        view = store.view()
        if name := work_item or view.ledger.current:
            worktrees.make(view.agent, worktrees.name_of(view, name), project(view, name))


def directory(view: View, inside: str = "", workspace: Path | None = None) -> Path:
    """The workspace, or a directory relative to it, which exists."""
    view.agent.workspace.mkdir(exist_ok=True)
    return existing((workspace or location(view)) / os.path.expanduser(inside))


def real(view: View, work_item: str | None = None) -> str:
    """The name under which its checkpoints are kept."""
    return os.path.realpath(location(view, work_item))


def existing(path: Path) -> Path:
    if not os.path.isdir(path):
        raise HolonError(f"{tilde(path)} is not a directory; create it, or name another")
    return Path(os.path.abspath(path))


def resolved(agent: Agent, written: str) -> Path:
    return agent.path / os.path.expanduser(written)
