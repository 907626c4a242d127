"""Where an agent's skills are looked for."""

import os
from pathlib import Path
from typing import NamedTuple

from holon.home import skills
from holon.home.layout import Agent
from holon.home.skills import Scope
from holon.work import repositories


class SkillFolder(NamedTuple):
    scope: Scope
    path: Path


def nearest_first(agent: Agent, workspace: Path) -> list[SkillFolder]:
    """Those that exist."""
    users_home = Path(os.path.realpath(os.path.expanduser("~")))
    folders = [SkillFolder("agent", agent.skills)]
    for folder in reversed(repositories.folders_down_to(agent, workspace)):
        if folder != users_home:  # a repository of dotfiles does not make the user's skills a project's
            folders += [SkillFolder("project", folder / name) for name in skills.IN_A_PROJECT]
    folders += [SkillFolder("home", agent.home.skills), SkillFolder("user", skills.users_folder())]
    return [folder for folder in folders if os.path.isdir(folder.path)]
