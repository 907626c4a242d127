"""How far up from a workspace its project reaches."""

import os
from pathlib import Path

from holon.home.layout import Agent
from holon.system import git


def folders_down_to(agent: Agent, workspace: Path) -> list[Path]:
    """From the top of the workspace's git working tree down to the workspace itself, with links resolved.

    The workspace stands alone if it is in no repository. One that keeps the home or an agent is not its project.
    """
    workspace = Path(os.path.realpath(workspace))
    top = git.root_of(workspace)
    if top is None or _leads_through_an_agent(agent, workspace, top):
        return [workspace]
    return [folder for folder in (*reversed(workspace.parents), workspace) if folder.is_relative_to(top)]


def _leads_through_an_agent(agent: Agent, workspace: Path, top: Path) -> bool:
    """Whether the way up to `top` passes an agent's directory, whose AGENTS.md is a role."""
    agents = agent.home.agents.resolve()
    owners = [agent.path.resolve()]  # it may be a link to elsewhere
    if workspace.is_relative_to(agents):
        owners.append(agents.joinpath(*workspace.relative_to(agents).parts[:1]))
    return any(workspace.is_relative_to(owner) and owner.is_relative_to(top) for owner in owners)
