"""A home, or one agent, as a git repository: what it must not track."""

from holon.home import gitignore
from holon.home.documents import Problem
from holon.home.layout import Agent, Home
from holon.system import git


def create(place: Home | Agent) -> None:
    gitignore.complete(place.path, gitignore.HOME_RULES if isinstance(place, Home) else gitignore.AGENT_RULES)
    git.run(place.path, "init", "--quiet")


def wrongly_tracked(home: Home) -> list[Problem]:
    """Secrets and run state that git has been made to track, ignore rules notwithstanding."""
    places = [(home.path, ["secrets.env", "run"])]
    places += [(agent.path, [name.rstrip("/") for name in gitignore.UNTRACKED_IN_AGENT]) for agent in home.all_agents()]
    problems = []
    for folder, names in places:
        if (present := [name for name in names if (folder / name).exists()]) and git.root_of(folder):
            listed = git.run(folder, "ls-files", "-z", "--", *present).split("\0")
            tracked = {path.split("/")[0] for path in listed if path}
            remedy = "git tracks this, and must not; remove it with `git rm -r --cached`"
            problems += [Problem(folder / name, 1, remedy) for name in sorted(tracked)]
    return problems
