"""Committing what Holon itself has changed, and nothing of the user's."""

from pathlib import Path

from holon.core.actors import RUNTIME
from holon.core.entries import Committed
from holon.core.errors import HolonError
from holon.core.text import one_line
from holon.home.store import Store, View
from holon.system import git, locks

LOCK_SECONDS = 300
_UNDER_WAY = ("MERGE_HEAD", "rebase-merge", "rebase-apply", "CHERRY_PICK_HEAD", "REVERT_HEAD", "BISECT_LOG")


def commit_own_changes(store: Store) -> None:
    """If `auto_commit` is on. What cannot be committed now is tried again after the next turn."""
    if not store.ledger.commits.owed or not (view := store.view()).settings.auto_commit:
        return
    if (root := git.root_of(store.agent.path)) is None:
        raise HolonError("auto_commit is on, but there is no repository; type `holon init --git`")
    paths = {name: _path_of(view, name).resolve() for name in view.ledger.commits.owed}
    seq = view.ledger.seq
    git_folder = Path(git.run(root, "rev-parse", "--absolute-git-dir").strip())
    with locks.slow_lock(store.agent.home.lock_file("git"), LOCK_SECONDS, "committing"):  # agents share the index
        if any((git_folder / name).exists() for name in _UNDER_WAY):
            return
        changed, staged = _status(root, [path for path in paths.values() if path.is_relative_to(root)])
        if changed:
            _commit(root, changed, _message(view, [name for name, path in paths.items() if path in changed]))
    if dealt_with := [name for name, path in paths.items() if path not in staged]:
        with store.change(RUNTIME) as change:
            change.record(Committed(files=dealt_with, as_of=seq))


def _path_of(view: View, name: str) -> Path:
    kind, _, rest = name.partition(":")
    if kind in ("work_item", "timer"):
        return (view.items if kind == "work_item" else view.timers).path(rest)
    return view.agent.brief(rest) if kind == "brief" else view.agent.path / rest


def _status(root: Path, paths: list[Path]) -> tuple[list[Path], list[Path]]:
    """Those that differ from the last commit: not staged, and staged."""
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all")
    rows = [row for row in git.run(root, "status", *options, "--", *paths).split("\0") if row] if paths else []
    return [root / row[3:] for row in rows if row[0] in " ?"], [root / row[3:] for row in rows if row[0] not in " ?"]


def _commit(root: Path, paths: list[Path], message: str) -> None:
    """`--only` commits these paths and brings the index up to date for them, whatever else is staged."""
    identity = {f"GIT_{role}_NAME": "Holon" for role in ("AUTHOR", "COMMITTER")}
    identity |= {f"GIT_{role}_EMAIL": "holon@localhost" for role in ("AUTHOR", "COMMITTER")}
    if present := [path for path in paths if path.exists()]:
        git.run(root, "add", "--intent-to-add", "--", *present)
    options = ("--quiet", "--only", "--no-verify", "--no-gpg-sign")
    git.run(root, "commit", *options, "-m", message, "--", *paths, env=identity)


def _message(view: View, names: list[str]) -> str:
    lines = list(dict.fromkeys(one_line(_account(view, name), 200) for name in sorted(names, key=_importance)))
    subject = one_line(f"{view.agent.name}: {lines[0]}", 72)
    return subject if len(lines) == 1 else subject + "\n\n" + "\n".join(f"- {line}" for line in lines)


def _importance(name: str) -> int:
    return ["stop", "brief", "work_item", "timer", "file"].index(name.partition(":")[0])


def _account(view: View, name: str) -> str:
    kind, _, rest = name.partition(":")
    if kind in ("brief", "work_item") and (item := view.items.get(rest)):
        verb = {"completed": "complete", "failed": "fail", "cancelled": "cancel"}.get(item.state)
        return f"{verb or ('ask about' if item.asks else 'work on')} {rest}"
    if kind == "timer" and (timer := view.timers.get(rest)):
        verb = {"active": "set", "paused": "pause"}.get(timer.status, "end")
        return f"{verb} timer {rest}"
    if kind == "timer":
        return f"remove timer {rest}"
    if kind == "stop":
        return "stop" if view.ledger.control.stopped else "start"
    return f"write {rest}"
