"""`workspace_mode = "worktree"`: each WorkItem works on a branch, and in a checkout, of its own."""

import re
from contextlib import suppress
from pathlib import Path

from holon.core.errors import HolonError
from holon.home.layout import Agent, scan, tilde
from holon.home.store import View
from holon.system import durable, git, locks

CHECKOUT_SECONDS = 1800
LOCK_SECONDS = CHECKOUT_SECONDS + 300  # longer than its holder can take


def name_of(view: View, work_item: str) -> str:
    """Fit for a branch, and the same after the item's file has been renamed."""
    effort = view.ledger.items.efforts.get(work_item)
    first_id = effort.first_id if effort else work_item
    if re.fullmatch(r"\w[\w-]*", first_id):
        return first_id
    return re.sub(r"[^\w-]", "_", first_id) + "-" + first_id.encode().hex()[-8:]


def counterpart(agent: Agent, name: str, project: Path) -> Path:
    """Where `project`, which may lie deep in its repository, is in the worktree."""
    root = git.root_of(project)
    return agent.worktrees / name / (project.resolve().relative_to(root) if root else "")


def check_project(project: Path, agent: Agent) -> None:
    """An agent's own workspace/ does not count as part of the home's repository."""
    root = git.root_of(project) if project.is_dir() else None
    if root is None or (project == agent.workspace and root != project.resolve()):
        remedy = "set workspace in agent.toml"
        raise HolonError(f"{tilde(project)} is in no git repository, and worktrees need one; {remedy}")


def make(agent: Agent, name: str, project: Path) -> None:
    """Under a hidden name first, so that half a checkout is never taken for someone's work."""
    import shutil

    final, draft = agent.worktrees / name, agent.worktrees / f".{name}"
    branch = f"holon/{agent.name.replace(' ', '_')}/{name}"
    if final.exists():
        return
    check_project(project, agent)
    durable.make_folder(agent.worktrees)
    with locks.slow_lock(agent.worktrees / ".lock", LOCK_SECONDS, "making a worktree"):
        if not final.exists():
            shutil.rmtree(draft, ignore_errors=True)
            start = [branch] if git.run(project, "branch", "--list", branch) else ["-b", branch]
            git.run(project, "worktree", "add", "--force", "--force", draft, *start, seconds=CHECKOUT_SECONDS)
            git.run(project, "worktree", "move", "--force", "--force", draft, final)


def leftovers(view: View) -> list[Path]:
    """The worktrees that no open item and no running task needs."""
    present = [Path(entry.path) for entry in scan(view.agent.worktrees)]
    if not present:
        return []
    needed = {name_of(view, name) for name in (*view.ledger.open_items, *view.items.unreadable)}
    busy = [Path(task.spec.workdir) for task in view.ledger.tasks.values()]
    unneeded = [path for path in present if path.name not in needed]
    return [path for path in unneeded if not any(place.is_relative_to(path) for place in busy)]


def remove_if_clean(path: Path) -> bool:
    """The branch stays. Uncommitted work, and commits that are on no branch, keep the worktree."""
    with suppress(HolonError):
        git.run(path, "symbolic-ref", "HEAD")
        if not git.run(path, "status", "--porcelain", "--untracked-files=all"):
            git.run(path, "worktree", "remove", path)
    return not path.exists()
