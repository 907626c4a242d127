"""`workspace_mode = "worktree"`: each WorkItem works on a branch, and in a checkout, of its own."""

import os
import re
from contextlib import suppress
from pathlib import Path

from holon.core.errors import HolonError
from holon.home.layout import Agent, scan, tilde
from holon.home.store import View
from holon.system import durable, git, locks, submodules

CHECKOUT_SECONDS = 1800
LOCK_SECONDS = 2 * CHECKOUT_SECONDS  # for the checkout, and then its submodules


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
    """In its final place, since a post-checkout hook may write that path into files."""
    import shutil

    path = agent.worktrees / name
    if _is_made(path):
        _relink(path)
        return
    check_project(project, agent)
    durable.make_folder(agent.worktrees)
    with locks.slow_lock(agent.worktrees / ".lock", LOCK_SECONDS, "making a worktree"):
        if not _is_made(path):
            durable.write(_unfinished_mark(path), b"")
            shutil.rmtree(path, ignore_errors=True)
            start = _branch_arguments(project, f"{agent.name.replace(' ', '_')}/{name}")
            git.run(project, "worktree", "add", "--quiet", "--force", "--force", path, *start, seconds=CHECKOUT_SECONDS)
            submodules.copy(git.root_of(project) or project, path, CHECKOUT_SECONDS)
            durable.remove(_unfinished_mark(path))


def _unfinished_mark(path: Path) -> Path:
    """It keeps half a checkout from being taken for someone's work."""
    return path.with_name(f".{path.name}.unfinished")


def _is_made(path: Path) -> bool:
    return path.exists() and not _unfinished_mark(path).exists()


def _branch_arguments(project: Path, name: str) -> list[str]:
    """Git cannot keep a branch `holon/a/b` beside one that is called `holon`, `holon/a` or `holon/a/b/c`."""
    taken = git.run(project, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").splitlines()
    usual, spare = f"holon/{name}", f"holon-{name}"
    clashes = any(usual.startswith(f"{branch}/") or branch.startswith(f"{usual}/") for branch in taken)
    chosen = spare if clashes or spare in taken else usual
    return [chosen] if chosen in taken else ["-b", chosen]


def _relink(path: Path) -> None:
    """After the home has been moved, git would prune the worktree as lost. A copy leaves it to its original."""
    with suppress(HolonError, OSError):
        record = git.linked_folder(path)
        if not (record / os.fsdecode((record / "gitdir").read_bytes().rstrip(b"\n"))).exists():
            git.run(path, "worktree", "repair")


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
    import shutil

    _relink(path)
    with suppress(HolonError):
        if _unfinished_mark(path).exists():
            with suppress(HolonError):  # git may not know of it yet
                git.run(path, "worktree", "remove", "--force", "--force", path)
            shutil.rmtree(path, ignore_errors=True)
            durable.remove(_unfinished_mark(path))
        else:
            git.run(path, "symbolic-ref", "HEAD")
            if not git.has_changes(path) and not submodules.hold_work(path):
                git.run(path, "worktree", "remove", "--force", path)  # unforced, it refuses any with submodules
    return not path.exists()
