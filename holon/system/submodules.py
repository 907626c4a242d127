"""The submodules of a linked worktree, which git leaves empty."""

from contextlib import suppress
from pathlib import Path

from holon.system import git

_START = "refs/holon/start"


def copy(source: Path, target: Path, seconds: int) -> None:
    """Check out in `target` those that are checked out in `source`. Cloning them from there needs no network."""
    if not (target / ".gitmodules").exists():
        return
    for path in _paths(target):
        original, clone = source / path, target / path
        if not (original / ".git").exists() or not _is_declared(target, path):
            continue
        if not (clone / ".git").exists():  # a hook may have seen to it
            git.run(target, "clone", "--quiet", "--no-checkout", "--origin=origin", original, clone, seconds=seconds)
            with suppress(git.GitError):  # it has no origin
                origin = git.run(original, "config", "remote.origin.url").strip()
                git.run(clone, "config", "remote.origin.url", origin)
            git.run(target, "submodule", "update", "--init", "--checkout", "--force", "--", path, seconds=seconds)
        git.run(clone, "update-ref", _START, "HEAD")
        copy(original, clone, seconds)


def hold_work(top: Path) -> bool:
    """Whether one has changes, or commits that were not pushed. Its repository goes when the worktree does."""
    unpushed = ("rev-list", "-1", "--exclude=refs/tags/*", "--all", "--not", "--remotes", f"--glob={_START}*")
    present = [top / path for path in _paths(top) if (top / path / ".git").exists()]
    return any(git.has_changes(one) or git.run(one, *unpushed) or hold_work(one) for one in present)


def _paths(top: Path) -> list[str]:
    entries = git.run(top, "ls-files", "--stage", "-z").split("\0")
    return [entry.partition("\t")[2] for entry in entries if entry.startswith(git.SUBMODULE_MODE)]


def _is_declared(top: Path, path: str) -> bool:
    """A repository that was added by mistake looks like a submodule, but has no entry in .gitmodules."""
    settings = git.run(top, "config", "--file", ".gitmodules", "--list", "-z").split("\0")
    return any(setting.endswith(f".path\n{path}") for setting in settings)
