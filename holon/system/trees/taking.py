"""Taking the tree of a directory. An index in the store remembers each file's stamp, so only what changed is read.

No git command ever runs in the user's repository, whose settings could name programs. Its index and its list of
ignored files are only read.
"""

import os
import re
import stat
import time
import zlib
from contextlib import suppress
from pathlib import Path

from holon.core.errors import HolonError
from holon.system import durable, git
from holon.system.listings import stamp
from holon.system.trees import modes, repository
from holon.system.trees.store import EMPTY_TREE, FILE, NOT_KEPT, TreeStore, Version, is_gitignore, joined, split

MOST_FILES = 50_000
LARGEST_FILE = 32 * 2**20
LISTING_SECONDS = 10
SLOW_VERDICT_SECONDS = 1  # a directory that took longer to prove too large is not tried again for a while
VERDICT_LASTS_SECONDS = 3600
DISK_BLOCK = 4096

_PLACEHOLDER = Version(FILE, "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391")


class TooLargeError(HolonError):
    pass


def take(store: TreeStore, directory: Path, *, most_bytes: int, leave_out: Path, is_baseline: bool) -> str:
    """The tree's id. Only a tree that `is_baseline`, and is not compared with the last, drops newly ignored files."""
    if Path.home().resolve().is_relative_to(directory):
        raise TooLargeError("it holds your whole home directory")
    store.create()
    if not directory.is_dir() or not os.listdir(directory):
        return EMPTY_TREE
    scan = _Scan(store, directory, most_bytes, leave_out)
    if scan.verdict.exists() and 0 <= time.time() - scan.verdict.stat().st_mtime < VERDICT_LASTS_SECONDS:
        raise TooLargeError(scan.verdict.read_text())
    started = time.monotonic()
    try:
        return scan.take_with_one_retry(is_baseline)
    except TooLargeError as error:
        if time.monotonic() - started > SLOW_VERDICT_SECONDS:
            durable.write_cache(scan.verdict, str(error).encode())
        raise


class _Scan:
    """Paths are relative to `root`, whose .gitignore files apply, and are all within the directory.

    Whatever rewrites the index is given the work tree. Only so does git notice a file that was changed in the very
    second in which it was last read.
    """

    def __init__(self, store: TreeStore, directory: Path, most_bytes: int, leave_out: Path) -> None:
        self.store = store
        self.most_bytes = most_bytes
        self.root = _root_for(store, directory)
        self.inside = str(directory.relative_to(self.root))
        name = f"{zlib.crc32(bytes(directory)):08x}{zlib.crc32(bytes(self.root)):08x}"
        self.index = store.indexes / f"{name}.index"
        self.rules_seen = store.indexes / f"{name}.rules"
        self.verdict = store.indexes / f"{name}.too-large"
        self.users_index, self.users_exclusions = repository.index_and_exclusions(self.root)
        self.exclusions = ["--exclude-standard"]
        if self.users_exclusions.is_file():
            self.exclusions.append(f"--exclude-from={self.users_exclusions}")
        if leave_out.is_relative_to(directory):
            within = re.sub(r"([\\*?\[ ])", r"\\\1", str(leave_out.relative_to(self.root)))
            self.exclusions.append("--exclude=*" if leave_out == self.root else f"--exclude=/{within}")

    def take_with_one_retry(self, is_baseline: bool) -> str:
        self.index.with_suffix(".index.lock").unlink(missing_ok=True)  # a killed git's, as the caller holds the store
        try:
            return self._take(is_baseline)
        except (git.GitError, OSError):  # a file changed while it was read, or a loss of power damaged the index
            self.index.unlink(missing_ok=True)
            return self._take(is_baseline)

    def _take(self, is_baseline: bool) -> str:
        is_first = not self.index.exists()
        changed, gone = self._list()
        if is_first or gone or any(map(is_gitignore, changed)):
            self.rules_seen.unlink(missing_ok=True)
        if (is_baseline or is_first) and self._rules_have_changed():
            tracked, ignored = self._ignored(self.users_index), self._ignored(self.index)
            changed, gone = (changed - ignored) | tracked, gone | (ignored - tracked)
            self._update(changed, gone)
            durable.write_cache(self.rules_seen, self._rules_stamp())
        else:
            self._update(changed, gone)
        return self._subtree(self.store.git("write-tree", index=self.index, work_tree=self.root).strip())

    def _list(self) -> tuple[set[str], set[str]]:
        """The files that are new or may have changed, and those that have gone."""
        new = self._listing("ls-files", "-z", "--others", *self.exclusions)
        # git lists a repository within as one name, unless the index has a file of it.
        while repositories := [path for path in new if path.endswith("/")]:
            placeholders = {f"{path}.holon-placeholder": _PLACEHOLDER for path in repositories}
            self.store.set_entries(self.index, placeholders, self.root)
            new = self._listing("ls-files", "-z", "--others", *self.exclusions)
            new = [path for path in new if path not in repositories]
        rows = self._listing("diff-files", "-z", "--name-status", "--ignore-submodules=none")
        gone = {path for status, path in zip(rows[::2], rows[1::2], strict=True) if status == "D"}
        return {*new, *rows[1::2]} - gone, gone

    def _listing(self, *arguments: str, index: Path | None = None) -> list[str]:
        within = () if self.inside == "." else ("--", f":(literal){self.inside}")
        try:
            return split(
                self.store.git(
                    *arguments, *within, index=index or self.index, work_tree=self.root, seconds=LISTING_SECONDS
                )
            )
        except git.GitError as error:
            if error.status is None:
                raise TooLargeError(f"its files took over {LISTING_SECONDS} s to list") from None
            raise

    def _ignored(self, index: Path) -> set[str]:
        """What an index has although it is ignored. A repository may track such files, and then they count."""
        with suppress(git.GitError):
            if index.is_file():
                return set(self._listing("ls-files", "-z", "--cached", "--ignored", *self.exclusions, index=index))
        return set()

    def _rules_have_changed(self) -> bool:
        return not self.rules_seen.exists() or self.rules_seen.read_bytes() != self._rules_stamp()

    def _rules_stamp(self) -> bytes:
        files = (self.users_index, self.users_exclusions)
        return repr([stamp(path.stat()) for path in files if path.exists()]).encode()

    def _update(self, changed: set[str], gone: set[str]) -> None:
        if len(changed) > MOST_FILES:
            raise TooLargeError(f"it has over {MOST_FILES:,} files that no .gitignore leaves out")
        entries: dict[str, Version | None] = dict.fromkeys(gone)
        to_read: dict[str, int] = {}  # with their modes
        size = 0
        for path in sorted(changed):
            status = _status_of(full := f"{self.root}/{path}")
            if status is None:
                entries[path] = None
            elif stat.S_ISREG(status.st_mode) and (status.st_size > LARGEST_FILE or not os.access(full, os.R_OK)):
                entries[path] = Version(NOT_KEPT, f"{status.st_size:019x}{status.st_mtime_ns % 2**80:020x}1")
            else:
                to_read[path] = status.st_mode
                size += max(status.st_size, DISK_BLOCK)
        if size > self.most_bytes:
            raise TooLargeError(f"its files come to {size:,} bytes, and limits.keep_bytes is {self.most_bytes:,}")
        if entries:
            self.store.set_entries(self.index, entries, self.root)
        if to_read:
            modes.remember(self.store, {f"{self.root}/{path}": mode for path, mode in to_read.items()})
            options = ("--add", "--remove", "--replace", "-z", "--stdin")
            self.store.git("update-index", *options, index=self.index, work_tree=self.root, stdin=joined(to_read))

    def _subtree(self, tree: str) -> str:
        if self.inside == ".":
            return tree
        row = self.store.git("ls-tree", "-z", tree, "--", f":(literal){self.inside}")
        return row.split()[2] if row else EMPTY_TREE


def _status_of(path: str) -> os.stat_result | None:
    """None for all but a regular file or a link."""
    with suppress(OSError):
        if stat.S_IFMT((status := os.lstat(path)).st_mode) in (stat.S_IFREG, stat.S_IFLNK):
            return status
    return None


def _root_for(store: TreeStore, directory: Path) -> Path:
    """The top of the repository that the directory is part of, if it is part of one."""
    root = git.root_of(directory)
    if root is None or root == directory or store.ignored_under(root, [f"{directory.relative_to(root)}/"]):
        return directory
    return root
