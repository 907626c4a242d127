"""A project's guidance for agents: the AGENTS.md of each folder from the project's top down to where the work is."""

from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from holon.core.masking import masked
from holon.home.store import View
from holon.work import projects, workspaces

NAMES = ("AGENTS.override.md", "AGENTS.md", "CLAUDE.md")  # the first that a folder has counts


class Guide(Struct, frozen=True):
    path: Path
    text: str


def of_workspace(view: View) -> list[Guide]:
    return _in(view, projects.folders_from_top(view))


def below_workspace(view: View, place: Path) -> list[Guide]:
    """What holds for a file or a folder besides."""
    workspace = workspaces.location(view).resolve()
    folders = [folder for folder in (place, *place.parents) if workspace in folder.parents]
    is_holons = view.agent.home.path.resolve() in folders  # where an AGENTS.md is a role
    return [] if is_holons else _in(view, reversed(folders))


def _in(view: View, folders: Iterable[Path]) -> list[Guide]:
    read, guides = workspaces.guidance_reader(view), []
    for folder in folders:
        for path in (folder / name for name in NAMES):
            try:
                text = read(path)
            except OSError as error:
                text = f"(It cannot be read: {error.strerror}.)"
            if text:
                if path.resolve() != view.agent.role.resolve():
                    guides.append(Guide(path, masked(view.provider_keys, text)))
                break
    return guides
