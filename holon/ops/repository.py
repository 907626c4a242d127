"""A home, or one agent, as a git repository: what it must not track."""

from pathlib import Path

from holon.home import durable, git
from holon.home.documents import Problem
from holon.home.layout import Agent, Home

_UNTRACKED_IN_AGENT = ("inbox/", "state/", "workspace/", "worktrees/")
_UNTRACKED_ANYWHERE = ("secrets.env", ".*.holon-new", ".*.sw?", "*~")
HOME_RULES = ("/run/", "/agents/.*", *(f"/agents/*/{name}" for name in _UNTRACKED_IN_AGENT), *_UNTRACKED_ANYWHERE)
AGENT_RULES = (*(f"/{name}" for name in _UNTRACKED_IN_AGENT), *_UNTRACKED_ANYWHERE)


def ignore(folder: Path, rules: tuple[str, ...]) -> None:
    """Add the rules that the folder's .gitignore lacks."""
    path = folder / ".gitignore"
    present = path.read_bytes() if path.exists() else b""
    if missing := [rule for rule in rules if rule.encode() not in present.splitlines()]:
        ended = present + b"\n" * (present[-1:] not in b"\n")
        durable.write(path, ended + "".join(f"{rule}\n" for rule in missing).encode())


def create(place: Home | Agent) -> None:
    ignore(place.path, HOME_RULES if isinstance(place, Home) else AGENT_RULES)
    git.run(place.path, "init", "--quiet")


def wrongly_tracked(home: Home) -> list[Problem]:
    """Secrets and run state that git has been made to track, ignore rules notwithstanding."""
    places = [(home.path, ["secrets.env", "run"])]
    places += [(agent.path, [name.rstrip("/") for name in _UNTRACKED_IN_AGENT]) for agent in home.all_agents()]
    problems = []
    for folder, names in places:
        if (present := [name for name in names if (folder / name).exists()]) and git.root_of(folder):
            listed = git.run(folder, "ls-files", "-z", "--", *present).split("\0")
            tracked = {path.split("/")[0] for path in listed if path}
            remedy = "git tracks this, and must not; remove it with `git rm -r --cached`"
            problems += [Problem(folder / name, 1, remedy) for name in sorted(tracked)]
    return problems
