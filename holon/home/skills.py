"""Skills, in the Agent Skills format: skills/NAME/SKILL.md, whose front matter says when it is of use."""

import re
from pathlib import Path
from typing import NamedTuple

from holon.core.errors import InvalidError
from holon.core.text import one_line
from holon.home import config
from holon.home.documents import Problem
from holon.home.layout import Agent, scan

LONGEST_DESCRIPTION = 1024


class Skill(NamedTuple):
    path: Path
    description: str


def read(agent: Agent) -> tuple[list[Skill], list[Problem]]:
    skills, problems = [], []
    for path in sorted(Path(entry.path, "SKILL.md") for entry in scan(agent.skills) if entry.is_dir()):
        try:
            skills.append(Skill(path, _description(config.read_guidance(path))))
        except InvalidError as error:
            problems.append(Problem(path, error.line + 1, str(error)))
    return skills, problems


def _description(text: str) -> str:
    from holon.home import yaml_text

    front_matter = re.match(r"---[ \t]*\n(.*?\n)---", text, re.DOTALL)
    try:
        description = yaml_text.parse(front_matter[1]).get("description") if front_matter else None
    except RecursionError:
        description = None
    if not isinstance(description, str) or not description.strip():
        raise InvalidError("a skill starts with name: and description: between two lines of ---; add them")
    return one_line(description, LONGEST_DESCRIPTION)
