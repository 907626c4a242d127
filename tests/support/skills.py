"""Skills for the tests to find."""

import json
import re


def make(folder, description="Does it.", more=""):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "SKILL.md").write_text(f"---\ndescription: {description}\n{more}\n---\nThe body.\n")
    return folder


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


def system_prompt(holon):
    return json.loads(holon("debug", "prompt"))["messages"][0]["content"]


def offered(holon):
    """The path and the description of each skill, as the model gets them."""
    return re.findall(r"(?mi)^- (/.*/SKILL\.md): (.*)$", system_prompt(holon))


def listed(holon, *options):
    return [(row["id"], row["scope"], row["status"]) for row in holon.json("skill", "list", *options)]
