"""Which places a sandboxed agent may see."""

import os
import sys
from pathlib import Path

from holon.core.errors import HolonError
from holon.core.permissions import Permissions
from holon.home import config, skills
from holon.home.layout import Agent, scan, tilde
from holon.system.sandbox import SCRATCH, Sandbox
from holon.system.sandbox_git import SandboxGit
from holon.work import repositories, skill_folders

MOST_LINKS = 40  # on the way to one file, as in Linux


def sandbox_for(agent: Agent, permissions: Permissions, workspace: Path) -> Sandbox:
    granted = [agent.path / os.path.expanduser(written) for written in permissions.readable]
    _refuse_ways_out(agent, workspace, granted)
    private = (agent.config, agent.hooks, agent.inbox, agent.state, agent.workspace, agent.worktrees)
    own = [path for entry in scan(agent.path) if (path := Path(entry.path)) not in private]
    writable = [workspace.resolve(), agent.memory.resolve()]
    own = [path for path in own if _settled(path, writable) or _is_in(Path(os.path.realpath(path)), writable)]
    hidden = [agent.home.path, agent.path]
    if Path.home().resolve() not in (Path("/"), SCRATCH):
        hidden.append(Path.home())
    top = _top(agent, workspace) if permissions.repository else None
    return Sandbox(
        hidden=hidden,
        readable=[*granted, *own, agent.attachments, *_skills(agent, workspace, writable)],
        writable=[workspace, agent.memory],
        own_folders=[agent.workspace, agent.memory],
        network=permissions.network,
        git=SandboxGit(agent.sandbox_git, workspace, top, writable),
    )


def _top(agent: Agent, workspace: Path) -> Path | None:
    """Of its project. A repository that keeps the home or the user's dotfiles is none."""
    top = repositories.folders_down_to(agent, workspace)[0]
    is_private = any(place.resolve().is_relative_to(top) for place in (agent.home.path, Path.home()))
    return None if is_private or not os.path.exists(top / ".git") else top


def read_guidance(sandbox: Sandbox, path: Path) -> str:
    """A Markdown file for the model, or "" if it leads out of the sandbox."""
    try:
        with sandbox.pinned(path) as handle:
            return config.read_guidance(handle)
    except (HolonError, OSError):
        return ""


def _skills(agent: Agent, workspace: Path, writable: list[Path]) -> list[Path]:
    """The skills beyond the workspace. Only the operator's links are followed, and only to a skill's own folder."""
    granted = []
    for scope, folder in skill_folders.nearest_first(agent, workspace):
        real = _settled(folder, writable)
        if real is None or (scope == "project" and real != folder):
            continue
        if not folder.is_symlink():
            granted.append(real)
        if scope != "project":
            files = [file for file in skills.files_under(folder) if os.path.isfile(file)]
            granted += [
                place for file in files if (place := _settled(file.parent, writable)) and not _is_in(place, granted)
            ]
    private = [agent.home.path.resolve(), agent.path.resolve(), Path.home().resolve()]
    return [place for place in granted if not any(other.is_relative_to(place) for other in private)]


def _settled(path: Path, writable: list[Path]) -> Path | None:
    """Where `path` leads, or None if the way passes a place in which the agent could redirect it."""
    real, parts, links = Path("/"), list(path.parts), 0
    while parts:
        part = parts.pop(0)
        step = real.parent if part == ".." else real / part
        if step in writable or links > MOST_LINKS:
            return None
        if os.path.islink(step):
            parts[:0] = step.readlink().parts
            links += 1
        else:
            real = step
    return real


def _is_in(path: Path, places: list[Path]) -> bool:
    return any(path.is_relative_to(place) for place in places)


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
