"""Running git, unattended."""

import os
from collections.abc import Sequence
from pathlib import Path

from holon.core.errors import HolonError
from holon.core.text import one_line
from holon.system import durable

# Set when we are called from a git hook; they would point our commands at that repository.
_LOCATING_VARIABLES = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH"),
)

RUN_NOTHING = ("-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false")  # hooks may lie in a workspace
SUBMODULE_MODE = "160000"  # of its entry in the index


class GitError(HolonError):
    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status  # None if it ran out of time


def run(
    folder: Path,
    *arguments: str | Path,
    seconds: int = 60,
    env: dict[str, str] | None = None,
    stdin: str = "",
    inside: Sequence[str] = (),
) -> str:
    """Its output, which `os.fsencode` turns back into the very bytes. `inside` is a sandbox's command line."""
    import subprocess

    inherited = {name: value for name, value in os.environ.items() if name not in _LOCATING_VARIABLES}
    if inside:  # where no key may go
        inherited = {"PATH": os.defpath}
    environment = inherited | {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "GIT_LITERAL_PATHSPECS": "1"}
    try:
        done = subprocess.run(
            [*inside, "git", "-C", folder, *arguments],
            input=os.fsencode(stdin),
            capture_output=True,
            env=environment | (env or {}),
            timeout=seconds,
        )
    except FileNotFoundError:
        raise HolonError("git is not installed; install it") from None
    except subprocess.TimeoutExpired:
        raise GitError(f"git {_command_in(arguments)} took over {seconds} s in {folder}; try it by hand") from None
    if done.returncode:
        cause = one_line(done.stderr.decode(errors="replace"), 300)
        raise GitError(f"git {_command_in(arguments)} failed: {cause}", done.returncode)
    return os.fsdecode(done.stdout)


def _command_in(arguments: Sequence[str | Path]) -> str | Path:
    """The first word after any `-c NAME=VALUE`."""
    return _command_in(arguments[2:]) if arguments[0] == "-c" else arguments[0]


def has_changes(top: Path) -> bool:
    """Untracked files and submodules count, even if the user's settings hide them from `git status`."""
    return bool(run(top, "status", "--porcelain", "--untracked-files=all", "--ignore-submodules=none"))


def linked_folder(top: Path) -> Path:
    """Where the `.git` file of a linked worktree or a submodule points."""
    return top / os.fsdecode(durable.read_regular(top / ".git", 8192).removeprefix(b"gitdir: ").rstrip(b"\r\n"))


def root_of(folder: Path) -> Path | None:
    """The top of the working tree that holds `folder`."""
    place = os.path.realpath(folder)
    while not os.path.exists(f"{place}/.git"):
        if place == "/":
            return None
        place = os.path.dirname(place)
    return Path(place)
