"""Which places a sandboxed agent may see."""

import os
import sys
from pathlib import Path

from holon.core.errors import HolonError
from holon.core.permissions import Permissions
from holon.home import config
from holon.home.layout import Agent, scan, tilde
from holon.system.sandbox import SCRATCH, Sandbox


def sandbox_for(agent: Agent, permissions: Permissions, workspace: Path) -> Sandbox:
    granted = [agent.path / os.path.expanduser(written) for written in permissions.readable]
    _refuse_ways_out(agent, workspace, granted)
    private = (agent.config, agent.hooks, agent.inbox, agent.state, agent.workspace, agent.worktrees)
    own = [path for entry in scan(agent.path) if (path := Path(entry.path)) not in private]
    hidden = [agent.home.path, agent.path]
    if Path.home().resolve() not in (Path("/"), SCRATCH):
        hidden.append(Path.home())
    return Sandbox(
        hidden=hidden,
        readable=[*granted, *own, agent.attachments],
        writable=[workspace, agent.memory],
        own_folders=[agent.workspace, agent.memory],
        network=permissions.network,
    )


def read_guidance(sandbox: Sandbox, path: Path) -> str:
    """A Markdown file for the model, or "" if it leads out of the sandbox."""
    try:
        with sandbox.pinned(path) as handle:
            return config.read_guidance(handle)
    except (HolonError, OSError):
        return ""


def _refuse_ways_out(agent: Agent, workspace: Path, granted: list[Path]) -> None:
    """Refuse places through which the agent could reach the home, the user's keys, or Holon's own code."""
    home, users_home = agent.home.path.resolve(), Path.home().resolve()
    workspaces = [relative.workspace.resolve() for relative in config.lineage(agent)]
    code = [Path(sys.prefix).resolve(), Path(__file__).resolve()]
    for path in (workspace, *granted):
        real = path.resolve()
        if real.is_relative_to(home) and not any(map(real.is_relative_to, workspaces)):
            trouble = "is part of Holon's home"
        elif home.is_relative_to(real) or agent.path.resolve().is_relative_to(real):
            trouble = "contains Holon's home"
        elif users_home.is_relative_to(real):
            trouble = "contains your home directory"
        elif path is workspace and any(place.is_relative_to(real) for place in code):
            trouble = "contains Holon's own program"
        else:
            continue
        raise HolonError(f"{tilde(path)} {trouble}, so it cannot be in a sandbox; choose another directory")
