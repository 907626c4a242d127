"""The little that checkpoints need to know of the user's repository, read straight from its files."""

import os
from contextlib import suppress
from pathlib import Path

from holon.core.errors import InvalidError
from holon.core.text import one_line
from holon.system import durable, git

MOST_REFLOG_BYTES = 100_000  # of what has been added since a checkpoint


def index_and_exclusions(root: Path) -> tuple[Path, Path]:
    """Where its index and its private list of ignored files are, or would be."""
    own = common = _git_folder(root)
    if (own / "commondir").is_file():
        common = own / _first_line(own / "commondir")
    return own / "index", common / "info" / "exclude"


def commits_since(directory: Path, reflog_bytes: int | None) -> tuple[int, list[str]]:
    """How long the log of HEAD is now, and the commits that were made since it had the given length."""
    with suppress(OSError, InvalidError):
        if (root := git.root_of(directory)) and (log := _git_folder(root) / "logs" / "HEAD").is_file():
            size = log.stat().st_size
            if reflog_bytes is None or size <= reflog_bytes:
                return size, []
            with open(log, "rb") as file:
                file.seek(reflog_bytes)
                lines = file.read(MOST_REFLOG_BYTES).decode(errors="replace").split("\n")
            return size, [commit for line in lines if (commit := _commit_in(line))]
    return 0, []


def has_log(directory: Path) -> bool:
    """Whether `commits_since` would see a commit there."""
    return commits_since(directory, None)[0] > 0


def _commit_in(line: str) -> str | None:
    """A line reads: OLD NEW AUTHOR TIME, a tab, and then for instance "commit (amend): Subject"."""
    ids, _, message = line.partition("\t")
    action, _, subject = message.partition(": ")
    is_commit = action.startswith(("commit", "cherry-pick", "revert")) and len(ids.split()) > 1
    return one_line(f"{ids.split()[1][:7]} {subject}") if is_commit else None


def _git_folder(root: Path) -> Path:
    own = root / ".git"
    return git.linked_folder(root) if own.is_file() else own


def _first_line(path: Path) -> str:
    return os.fsdecode(durable.read_regular(path, 8192)).partition("\n")[0]
