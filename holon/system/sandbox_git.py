"""What git needs in a sandbox: the user's name, and the repository if that lies beyond the workspace."""

import os
import re
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from holon.core.errors import HolonError
from holon.system import durable, git, locks
from holon.system.git_stand_in import COMMON, StandIn

SECONDS = 10

_IDENTITY = r"(user|author|committer)\.(name|email)"
# The rest may hold a token or name a program.
_HARMLESS = (
    rf"{_IDENTITY}|core\.(repositoryformatversion|filemode|ignorecase|symlinks|autocrlf|eol)"
    r"|extensions\.objectformat|branch\..*\.(remote|merge)|remote\..*\.fetch"
)
_FIXED = {
    "core.logallrefupdates": "true",
    "core.sparsecheckout": "true",
    "sparse.expectfilesoutsideofpatterns": "true",
    "gc.auto": "0",  # it cannot see what other worktrees need
    "maintenance.auto": "false",
}


class SandboxGit:
    """`top` is that of the working tree whose repository the sandbox may reach. `state` is hidden from it."""

    def __init__(self, state: Path, workspace: Path, top: Path | None, writable: list[Path]) -> None:
        self.writable = writable
        self.workspace = workspace.resolve()
        self.top = top
        self.folder = state / f"{zlib.crc32(os.fsencode(self.workspace)):08x}"

    def options(self, shows: Callable[[Path], bool]) -> list[str]:
        """For bubblewrap. A command runs even if git cannot be made to work."""
        words = []
        with suppress(HolonError, OSError, ValueError):  # the last for a NUL in `.git`
            durable.make_folder(self.folder, 0o700)
            with locks.short_lock(self.folder / "settings.lock"):
                words += self._identity()
                words += self._repository(self.top, shows) if self.top else []
        return words

    def _identity(self) -> list[str]:
        """As the system's settings, so that a repository's own and a command's own still win."""
        settings = {"include.path": "/etc/gitconfig"}
        with suppress(git.GitError):  # the user has no settings
            settings |= self._settings(_IDENTITY, "--global", "--includes")
        inside = "/run/git/config"
        return ["--ro-bind-try", self._write("identity", settings), inside, "--setenv", "GIT_CONFIG_SYSTEM", inside]

    def _repository(self, top: Path, shows: Callable[[Path], bool]) -> list[str]:
        if not (found := self._folders_beyond(top)):
            return []
        own, common = found
        prefix = "" if top == self.workspace else f"{self.workspace.relative_to(top)}/"
        if (common / "reftable").exists() or (prefix and not self._has_files_under(top, prefix)):
            return []
        stand_in = StandIn(self.folder)
        stand_in.prepare(own, top, prefix)
        settings = self._settings(_HARMLESS, "--includes", "--file", str(common / "config")) | _FIXED
        place = str(own if shows(top) else top / ".git")
        words = ["--bind", str(stand_in.shown), place, "--ro-bind", self._write("config", settings), f"{COMMON}/config"]
        for name in ("objects", "refs", "logs/refs"):
            words += ["--bind-try", str(common / name), f"{COMMON}/{name}"]
        for name in ("hooks", "info", "shallow"):
            words += ["--ro-bind-try", str(common / name), f"{COMMON}/{name}"]
        # Something must always lie there, or `git gc` would move the branches into a file that goes with the command.
        packed = str(common / "packed-refs") if (common / "packed-refs").exists() else self._write("empty", {})
        words += ["--ro-bind", packed, f"{COMMON}/packed-refs"]
        return ["--tmpfs", COMMON, *words, "--setenv", "GIT_DISCOVERY_ACROSS_FILESYSTEM", "1"]

    def _folders_beyond(self, top: Path) -> tuple[Path, Path] | None:
        """The folder with its HEAD, and that with its objects. None if the sandbox has them, or must not."""
        link = top / ".git"
        own = Path(os.path.realpath(git.linked_folder(top) if link.is_file() else link))
        if any(own.is_relative_to(place) for place in self.writable):
            return None
        is_linked = (own / "commondir").is_file()
        if top == self.workspace:  # a command can point the link at any repository, so that must point back
            if is_linked:
                back = (own / _line_in(own / "gitdir")).parent
            else:
                back = own / self._settings(r"core\.worktree", "--file", str(own / "config")).get("core.worktree", "")
            if back.resolve() != top:
                return None
        return own, (own / _line_in(own / "commondir")).resolve() if is_linked else own

    def _has_files_under(self, top: Path, prefix: str) -> bool:
        """A folder that merely lies in a repository, as a clone or a scratch folder may, is no part of it."""
        listed = git.run(top, *git.RUN_NOTHING, "ls-files", "-z", "--", prefix, seconds=SECONDS)
        return any(path.startswith(prefix) for path in listed.split("\0"))

    def _settings(self, pattern: str, *source: str) -> dict[str, str]:
        listed = git.run(self.workspace, "config", *source, "--list", "-z", seconds=SECONDS).split("\0")
        pairs = (setting.partition("\n") for setting in listed)
        return {key: value if has_value else "true" for key, has_value, value in pairs if re.fullmatch(pattern, key)}

    def _write(self, name: str, settings: dict[str, str]) -> str:
        text, path = "", self.folder / name
        for key, value in settings.items():
            section, _, rest = key.partition(".")
            subsection, _, variable = rest.rpartition(".")
            heading = f"{section} {_quoted(subsection)}" if subsection else section
            text += f"[{heading}]\n{variable} = {_quoted(value)}\n"
        if not path.exists() or path.read_bytes() != os.fsencode(text):  # a running command has it mounted
            durable.write_cache(path, os.fsencode(text))
        return str(path)


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def _line_in(path: Path) -> str:
    return os.fsdecode(path.read_bytes()).rstrip("\n")
