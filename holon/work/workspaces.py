"""Where an agent's commands run."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from holon.core.errors import HolonError
from holon.home import config
from holon.home.layout import Agent, tilde
from holon.home.store import Store, View
from holon.system.sandbox import Sandbox
from holon.work import confinement, worktrees


def configured(agent: Agent) -> Path | None:
    """Raises if agent.toml is broken, rather than send commands to the default directory."""
    written = config.read_agent_config(agent.path).workspace
    return _resolved(agent, written) if written else None


def of_job(view: View) -> str:
    return view.ledger.job.workspace if view.ledger.job else ""


def of_agent(view: View) -> Path:
    return _resolved(view.agent, written) if (written := view.settings.agent.workspace) else view.agent.workspace


def project(view: View) -> Path:
    """The directory that the current work is about."""
    item = view.items.records.get(view.ledger.current)
    if chosen := item.workspace if item else of_job(view):
        return _resolved(view.agent, chosen)
    return configured(view.agent) or view.agent.workspace


def location(view: View) -> Path:
    """The project, or the current item's worktree of it."""
    if view.ledger.current and view.settings.agent.workspace_mode == "worktree":
        return worktrees.counterpart(view.agent, worktrees.name_of(view, view.ledger.current), project(view))
    return project(view)


def sandbox(view: View, workspace: Path | None = None) -> Sandbox | None:
    """Around the current work. Raises if agent.toml is broken, rather than let anything run outside."""
    permissions = config.read_agent_config(view.agent.path).permissions
    if not permissions.sandbox:
        return None
    return confinement.sandbox_for(view.agent, permissions, workspace or location(view))


def guidance_reader(view: View) -> Callable[[Path], str]:
    """For Markdown files that the agent can write, and so can turn into links."""
    return partial(confinement.read_guidance, fence) if (fence := sandbox(view)) else config.read_guidance


def prepare(store: Store) -> None:
    """Make the current item's worktree if it needs one. This may be slow, so it comes before taking any lock."""
    wants_worktrees = config.read_agent_config(store.agent.path).workspace_mode == "worktree"
    if wants_worktrees and (view := store.view()).ledger.current:
        worktrees.make(view.agent, worktrees.name_of(view, view.ledger.current), project(view))


def directory(view: View, inside: str = "") -> Path:
    """The workspace, or a directory relative to it, which exists."""
    view.agent.workspace.mkdir(exist_ok=True)
    return existing(location(view) / os.path.expanduser(inside))


def existing(path: Path) -> Path:
    if not os.path.isdir(path):
        raise HolonError(f"{tilde(path)} is not a directory; create it, or name another")
    return Path(os.path.abspath(path))


def _resolved(agent: Agent, written: str) -> Path:
    return agent.path / os.path.expanduser(written)
