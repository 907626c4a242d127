"""The project that the current work is in."""

from pathlib import Path

from holon.home.store import View
from holon.work import repositories, workspaces


def folders_from_top(view: View) -> list[Path]:
    """From the top of the project down to the current workspace, with links resolved."""
    return repositories.folders_down_to(view.agent, workspaces.location(view))
