"""A HEAD and an index that stand in for a repository's own in a sandbox, and are kept in step with them.

Git replaces those two by renaming, so it must be able to write the folder that they are in. In the real one, a command
could then plant settings and hooks that run outside. So it gets another folder, which git outside is never pointed at.
"""

import json
import os
import re
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from holon.core.errors import HolonError
from holon.system import durable, git, locks

COMMON = "/run/git/repository"  # where the sandbox has the objects and the branches
LARGEST_FILE = 2**27  # an index of about a million files


@dataclass
class Agreed:
    """What the two sides last had in common. Whichever differs from this has changed since."""

    real: str  # the folder with the repository's own HEAD and index
    top: str
    prefix: str  # of the paths in the workspace
    head: str = ""
    entries: list[str] = field(default_factory=list)  # as `ls-files --stage` prints them
    log_bytes: int = 0
    stamps: list[str] = field(default_factory=list)


class StandIn:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.shown = folder / "shown"  # a command can put anything here, so no link in it is followed
        self._record = folder / "agreed.json"
        self._draft = folder / "draft"

    def prepare(self, real: Path, top: Path, prefix: str) -> None:
        import shutil

        with locks.short_lock(self.folder / "lock"):
            agreed, wanted = self._agreed(), Agreed(str(real), str(top), prefix)
            if not agreed or (agreed.real, agreed.top, agreed.prefix) != (wanted.real, wanted.top, prefix):
                shutil.rmtree(self.shown, ignore_errors=True)
                (self.shown / "info").mkdir(parents=True)  # which fails if anything of a command's is left
                pattern = re.sub(r"[*?[\\]", r"\\\g<0>", f"/{prefix}" if prefix else "") or "/*"
                (self.shown / "info/sparse-checkout").write_bytes(os.fsencode(pattern))
                self._exchange(wanted)
                return
        self.catch_up()

    def catch_up(self) -> None:
        """Safe to repeat, so what fails, say because the user's git holds the index, is left for the next time."""
        with suppress(HolonError, OSError), locks.short_lock(self.folder / "lock"):
            agreed = self._agreed()
            if agreed and os.path.isdir(agreed.real) and agreed.stamps != self._stamps(agreed):
                self._exchange(agreed)

    def _agreed(self) -> Agreed | None:
        try:
            return Agreed(**json.loads(self._record.read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return None

    def _stamps(self, agreed: Agreed) -> list[str]:
        names = ("HEAD", "index", "logs/HEAD", "commondir")
        return [_stamp(folder / name) for folder in (Path(agreed.real), self.shown) for name in names]

    def _exchange(self, agreed: Agreed) -> None:
        """What has changed inside goes out first. Then the inside is made like the outside."""
        stamps, inside = self._stamps(agreed), self._entries_inside(agreed)
        try:
            if inside is not None:
                self._export_entries(agreed, inside)
            self._export_head(agreed)
            self._export_log(agreed)
            self._import(agreed, inside)
            agreed.stamps = stamps
        finally:  # or what has gone out would go again, over the user's later changes
            durable.write(self._record, json.dumps(asdict(agreed)).encode())

    def _import(self, agreed: Agreed, inside: list[str] | None) -> None:
        entries, head = _entries(agreed), Path(agreed.real, "HEAD").read_bytes()
        if entries != inside:
            self._import_entries(agreed, entries)
        agreed.entries = entries
        for name, data in (("commondir", COMMON.encode()), ("HEAD", head)):
            if self._read(name) != data:
                self._draft.write_bytes(data)
                self._draft.replace(self.shown / name)
        agreed.head = os.fsdecode(head)

    def _read(self, name: str) -> bytes:
        """Nothing, if it is not a plain file of the stand-in's."""
        with suppress(OSError, HolonError), ExitStack() as stack:
            descriptor = os.open(self.shown / name, os.O_PATH)
            stack.callback(os.close, descriptor)
            if (handle := Path(f"/proc/self/fd/{descriptor}")).readlink() == self.shown.resolve() / name:
                return durable.read_regular(handle, LARGEST_FILE)
        return b""

    def _entries_inside(self, agreed: Agreed) -> list[str] | None:
        """None if a command has removed or damaged the index."""
        if data := self._read("index"):
            self._draft.write_bytes(data)
            with suppress(git.GitError):
                return _entries(agreed, self._draft)
        return None

    def _export_entries(self, agreed: Agreed, inside: list[str]) -> None:
        # `git status` outside would enter a new submodule, and obey the settings that a command gave it.
        known = {_path(entry) for entry in agreed.entries if entry.startswith(git.SUBMODULE_MODE)}
        wanted = [entry for entry in inside if not entry.startswith(git.SUBMODULE_MODE) or _path(entry) in known]
        if changed := {_path(entry): entry for entry in set(wanted) ^ set(agreed.entries)}:
            removals = [f"0 {entry.split()[1]} 0\t{path}" for path, entry in changed.items()]
            _update_index(agreed, removals + [entry for entry in wanted if _path(entry) in changed])
        agreed.entries = wanted

    def _export_head(self, agreed: Agreed) -> None:
        if (head := os.fsdecode(self._read("HEAD"))) == agreed.head:
            return
        if branch := re.fullmatch(r"ref: (refs/heads/[^\0\s]+)\n", head):
            _git(agreed, "symbolic-ref", "HEAD", branch[1])
        elif re.fullmatch(r"[0-9a-f]{40,64}\n", head):
            _git(agreed, "update-ref", "--no-deref", "HEAD", head.strip())
        agreed.head = head

    def _export_log(self, agreed: Agreed) -> None:
        """A brief takes its list of commits from the log of HEAD."""
        log, real = self._read("logs/HEAD"), Path(agreed.real, "logs/HEAD")
        whole = log.rfind(b"\n") + 1
        if whole > agreed.log_bytes and real.exists():
            with open(real, "ab") as file:
                file.write(log[agreed.log_bytes : whole])
        agreed.log_bytes = whole

    def _import_entries(self, agreed: Agreed, entries: list[str]) -> None:
        """What the sandbox hides is marked as not checked out, or git would commit its deletion."""
        self._draft.unlink(missing_ok=True)
        _git(agreed, "read-tree", "--empty", "--no-sparse-checkout", index=self._draft)
        _update_index(agreed, entries, self._draft)
        settled = (entry for entry in entries if entry.partition("\t")[0].endswith(" 0"))  # in no conflict
        hidden = [
            _path(entry)
            for entry in settled
            if not _path(entry).startswith(agreed.prefix) or entry.startswith(git.SUBMODULE_MODE)
        ]
        _git(agreed, "update-index", "-z", "--skip-worktree", "--stdin", lines=hidden, index=self._draft)
        self._draft.replace(self.shown / "index")


def _stamp(path: Path) -> str:
    with suppress(OSError):
        status = path.lstat()
        return f"{status.st_ino} {status.st_size} {status.st_ctime_ns}"
    return ""


def _path(entry: str) -> str:
    return entry.partition("\t")[2]


def _entries(agreed: Agreed, index: Path | None = None) -> list[str]:
    return _git(agreed, "ls-files", "--stage", "-z", index=index).split("\0")[:-1]


def _update_index(agreed: Agreed, entries: list[str], index: Path | None = None) -> None:
    _git(agreed, "update-index", "-z", "--index-info", lines=entries, index=index)


def _git(agreed: Agreed, *arguments: str, lines: Sequence[str] = (), index: Path | None = None) -> str:
    env = {"GIT_DIR": agreed.real, "GIT_WORK_TREE": agreed.top} | ({"GIT_INDEX_FILE": str(index)} if index else {})
    whole = ("-c", "core.splitIndex=false", "-c", "index.sparse=false") if index else ()
    stdin = "".join(f"{line}\0" for line in lines)
    return git.run(Path(agreed.top), *git.RUN_NOTHING, *whole, *arguments, env=env, stdin=stdin)
