"""The store: a git directory that holds only trees and their files. It has no commits, branches or hooks."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from holon.system import durable, git

EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
FILE, PROGRAM, LINK = "100644", "100755", "120000"
NOT_KEPT = "160000"  # git's mode for an entry whose content it does not hold
NO_OBJECT = "0" * 40
SLOW_SECONDS = 300

# These override the user's own settings, of which only the global list of ignored files is wanted.
_CONFIG = """\
[core]
repositoryformatversion = 0
autocrlf = false
fileMode = true
symlinks = true
ignoreCase = false
ignoreStat = false
trustctime = true
checkStat = default
protectNTFS = false
quotePath = false
sparseCheckout = false
splitIndex = false
untrackedCache = false
fsmonitor =
hooksPath = /dev/null
looseCompression = 1
fsync = loose-object
fsyncMethod = batch
"""
# Files are stored byte for byte, whatever a .gitattributes asks for.
_ATTRIBUTES = "* -text -eol -filter -ident !working-tree-encoding !diff !merge\n"


class Version(NamedTuple):
    mode: str
    id: str


# Stands in a tree for a file that existed, but was ignored or elsewhere, so that its content is not known.
OUT_OF_SIGHT = Version(NOT_KEPT, "f" * 40)


class Difference(NamedTuple):
    """None where there is no such file."""

    old: Version | None
    new: Version | None


class TreeStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.indexes = folder / "indexes"  # one for each directory of which trees are taken

    def create(self) -> None:
        if not (self.folder / "HEAD").exists():
            for name in ("objects", "refs", "indexes"):
                durable.make_folder(self.folder / name)
            durable.write(self.folder / "config", _CONFIG.encode())
            durable.write(self.folder / "info" / "attributes", _ATTRIBUTES.encode())
            durable.write(self.folder / "HEAD", b"ref: refs/heads/unused\n")  # last, since it marks the store as whole

    def git(
        self,
        *arguments: str,
        index: Path | None = None,
        work_tree: Path | None = None,
        stdin: str = "",
        seconds: int = SLOW_SECONDS,
    ) -> str:
        places = {"GIT_DIR": self.folder, "GIT_INDEX_FILE": index, "GIT_WORK_TREE": work_tree}
        env = {name: str(place) for name, place in places.items() if place} | {"GIT_LITERAL_PATHSPECS": "0"}
        return git.run(work_tree or self.folder, *arguments, env=env, stdin=stdin, seconds=seconds)

    def has(self, tree: str) -> bool:
        return tree == EMPTY_TREE or (self.folder / "objects" / tree[:2] / tree[2:]).exists()

    def differences(self, pairs: Sequence[tuple[str, str]]) -> list[dict[str, Difference]]:
        """For each pair of trees, the files that differ."""
        request = "".join(f"{before} {after}\n" for before, after in pairs)
        fields = iter(
            self.git("diff-tree", "--stdin", "-r", "-z", "--ignore-submodules=none", stdin=request).split("\0")
        )
        found: list[dict[str, Difference]] = []
        for field in fields:
            *headings, row = field.split("\n")  # each pair is repeated on a line before its rows
            found += [{} for _ in headings]
            if row:
                old_mode, new_mode, old, new, _ = row.removeprefix(":").split()
                found[-1][next(fields)] = Difference(_version(old_mode, old), _version(new_mode, new))
        if len(found) != len(pairs):
            raise git.GitError("git diff-tree could not read a checkpoint")
        return found

    def contents(self, blobs: Iterable[str]) -> dict[str, bytes]:
        wanted = list(dict.fromkeys(blobs))
        output = os.fsencode(self.git("cat-file", "--batch", stdin="".join(f"{blob}\n" for blob in wanted)))
        found, position = {}, 0
        for blob in wanted:
            start = output.index(b"\n", position) + 1
            if not (size := output[position:start].split()[-1]).isdigit():
                raise git.GitError(f"git cat-file could not read {blob}")
            found[blob], position = output[start : start + int(size)], start + int(size) + 1
        return found

    def patch(self, files: Mapping[str, Difference], *options: str) -> str:
        """What `git diff` prints for them."""
        before = self._tree_of({path: difference.old for path, difference in files.items()})
        after = self._tree_of({path: difference.new for path, difference in files.items()})
        return self.git("diff-tree", "-r", *options, before, after)

    def merge(self, ours: bytes, base: bytes, theirs: bytes) -> bytes | None:
        """None if they conflict, or are not text."""
        with _scratch() as folder:
            for name, data in (("ours", ours), ("base", base), ("theirs", theirs)):
                (folder / name).write_bytes(data)
            try:
                return os.fsencode(self.git("merge-file", "--stdout", "ours", "base", "theirs", work_tree=folder))
            except git.GitError:
                return None

    def ignored_in(self, tree: str, paths: Iterable[str]) -> set[str]:
        """Those of `paths` that the tree's own .gitignore files leave out."""
        [files] = self.differences([(EMPTY_TREE, tree)])
        rules = {path: new for path, (_, new) in files.items() if is_gitignore(path) and new and new.mode == FILE}
        texts = self.contents(version.id for version in rules.values())
        with _scratch() as folder:
            for path, version in rules.items():
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).write_bytes(texts[version.id])
            return self.ignored_under(folder, paths)

    def ignored_under(self, folder: Path, paths: Iterable[str]) -> set[str]:
        request = joined(f"./{path}" for path in paths)  # so that a name which starts with a colon is only a name
        try:
            ignored = self.git("check-ignore", "--no-index", "-z", "--stdin", work_tree=folder, stdin=request)
        except git.GitError as error:
            if error.status == 1:  # none of them
                return set()
            raise
        return {path.removeprefix("./") for path in split(ignored)}

    def set_entries(self, index: Path, entries: Mapping[str, Version | None], work_tree: Path | None = None) -> None:
        rows = (f"{' '.join(version or ('0', NO_OBJECT))}\t{path}" for path, version in entries.items())
        self.git("update-index", "-z", "--index-info", index=index, work_tree=work_tree, stdin=joined(rows))

    def prune(self, trees: Iterable[str]) -> None:
        """Remove all that neither these trees nor an index needs."""
        kept = set(filter(self.has, trees))
        for index in self.indexes.glob("*.index"):
            try:
                with _scratch() as folder:  # a copy, since an index must not be rewritten away from its files
                    (folder / "index").write_bytes(index.read_bytes())
                    kept.add(self.git("write-tree", index=folder / "index").strip())
            except git.GitError:
                index.unlink()
        self.git("prune", "--expire=now", *kept)

    def amended(self, tree: str, entries: Mapping[str, Version]) -> str:
        with _scratch() as folder:
            self.git("read-tree", tree, index=folder / "index")
            self.set_entries(folder / "index", entries)
            return self.git("write-tree", index=folder / "index").strip()

    def _tree_of(self, files: Mapping[str, Version | None]) -> str:
        return self.amended(EMPTY_TREE, {path: version for path, version in files.items() if version})


def is_gitignore(path: str) -> bool:
    return path.rpartition("/")[2] == ".gitignore"


def joined(rows: Iterable[str]) -> str:
    return "".join(f"{row}\0" for row in rows)


def split(output: str) -> list[str]:
    return output.split("\0")[:-1]


def _version(mode: str, blob: str) -> Version | None:
    return None if blob == NO_OBJECT else Version(mode, blob)


@contextmanager
def _scratch() -> Iterator[Path]:
    from tempfile import TemporaryDirectory

    with TemporaryDirectory(prefix="holon-") as folder:
        yield Path(folder)
