"""The project that a workspace is part of."""

from pathlib import Path

from holon.home.store import View
from holon.system import git
from holon.work import workspaces


def folders_from_top(view: View) -> list[Path]:
    """From the top of the workspace's git working tree down to the workspace itself, with links resolved.

    The workspace stands alone if it is in no repository. One that keeps the home or an agent is not its project.
    """
    workspace = workspaces.location(view).resolve()
    top = git.root_of(workspace)
    if top is None or _is_borrowed(view, workspace, top):
        return [workspace]
    return [folder for folder in (*reversed(workspace.parents), workspace) if folder.is_relative_to(top)]


def _is_borrowed(view: View, workspace: Path, top: Path) -> bool:
    """Whether the way up to `top` leads through an agent's directory, whose AGENTS.md is a role."""
    agents = view.agent.home.agents.resolve()
    owners = [view.agent.path.resolve()]  # it may be a link to elsewhere
    if workspace.is_relative_to(agents):
        owners.append(agents.joinpath(*workspace.relative_to(agents).parts[:1]))
    return any(workspace.is_relative_to(owner) and owner.is_relative_to(top) for owner in owners)
