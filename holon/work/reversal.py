"""Taking changes back, file by file, around whatever anyone has done to those files since."""

import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from holon.core.errors import InvalidError, explain
from holon.system import durable, in_place
from holon.system.trees import modes
from holon.system.trees.store import FILE, LINK, NOT_KEPT, OUT_OF_SIGHT, PROGRAM, TreeStore, Version
from holon.system.trees.taking import LARGEST_FILE
from holon.work.file_changes import FileChange

Action = Literal["restored", "merged", "deleted", "kept"]

_CHANGED_SINCE = "it has been changed since, and the two changes cannot be told apart"


class Content(NamedTuple):
    mode: str
    data: bytes  # of a link, its target


class Reversal(NamedTuple):
    workspace: Path
    path: str
    action: Action
    content: Content | None = None
    reason: str = ""  # why it is kept

    @property
    def file(self) -> Path:
        return self.workspace / self.path

    def kept(self, reason: str) -> "Reversal":
        return self._replace(action="kept", content=None, reason=reason)


class _CannotError(Exception):
    pass


def plan(store: TreeStore, changes: list[FileChange]) -> list[Reversal]:
    """Without the files that are as they should be already. It changes nothing."""
    versions = (version for change in changes for step in change.steps for version in step if version)
    blobs = store.contents(version.id for version in versions if version.mode != NOT_KEPT) if changes else {}
    planned = [reversal for change in changes if (reversal := _plan_one(store, blobs, change))]
    going = {reversal.file for reversal in planned if reversal.action == "deleted"}
    return [
        reversal.kept("something else is in its place now") if _is_obstructed(reversal, going) else reversal
        for reversal in planned
    ]


def carry_out(store: TreeStore, planned: list[Reversal]) -> list[Reversal]:
    """Deletions come first, since a file may have to go where a folder is. One failure holds up no other file."""
    done, private_modes = [], modes.private(store)
    for reversal in sorted(planned, key=lambda reversal: reversal.action != "deleted"):
        try:
            if reversal.action == "deleted":
                _delete(reversal)
            elif reversal.content:
                _write(reversal.file, reversal.content, private_modes.get(str(reversal.file)))
            done.append(reversal)
        except OSError as error:
            done.append(reversal.kept(explain(error)))
    return sorted(done, key=lambda reversal: reversal.file)


def _plan_one(store: TreeStore, blobs: dict[str, bytes], change: FileChange) -> Reversal | None:
    def content(version: Version | None) -> Content | None:
        if version == OUT_OF_SIGHT:
            raise _CannotError("it is older than the work, and was ignored or somewhere else then")
        if version and version.mode == NOT_KEPT:
            raise _CannotError("it was too large for a checkpoint, or could not be read")
        return version and Content(version.mode, blobs[version.id])

    reversal = Reversal(Path(change.workspace), change.path, "deleted")
    try:
        steps = [(content(old), content(new)) for old, new in change.steps]
        present = wanted = _look_at(reversal.file)
        for old, new in reversed(steps):
            wanted = _without(store, wanted, old, new)
    except _CannotError as error:
        return reversal.kept(str(error))
    if wanted == present:
        return None
    if wanted is None:
        return reversal
    return reversal._replace(action="restored" if wanted == steps[0][0] else "merged", content=wanted)


def _without(store: TreeStore, present: Content | None, old: Content | None, new: Content | None) -> Content | None:
    """What is `present`, less the change from `old` to `new`."""
    if present in (old, new):
        return old
    if present is None:
        raise _CannotError("it has been deleted or moved since")
    if old is None or new is None or LINK in (present.mode, old.mode, new.mode):
        raise _CannotError(_CHANGED_SINCE)
    if old.data == new.data:
        data: bytes | None = present.data
    else:
        data = old.data if present.data == new.data else store.merge(present.data, new.data, old.data)
    if data is None:
        raise _CannotError(_CHANGED_SINCE)
    return Content(old.mode if present.mode == new.mode else present.mode, data)


def _look_at(file: Path) -> Content | None:
    """None unless a file or a link is there, and is reached through no link."""
    if os.path.realpath(file.parent) != str(file.parent) or not os.path.lexists(file):
        return None
    if file.is_symlink():
        return Content(LINK, os.fsencode(os.readlink(file)))
    if file.is_dir():
        return None
    try:
        return Content(
            PROGRAM if file.stat().st_mode & stat.S_IXUSR else FILE, durable.read_regular(file, LARGEST_FILE)
        )
    except (InvalidError, OSError):
        raise _CannotError("it is too large now, or cannot be read") from None


def _is_obstructed(reversal: Reversal, going: set[Path]) -> bool:
    if reversal.content is None:
        return False
    for folder in reversed(reversal.file.parents):
        if folder.is_symlink() or (folder.exists() and not folder.is_dir()):
            return folder not in going
    if reversal.file.is_symlink():
        return False
    return any(path not in going and (path.is_symlink() or not path.is_dir()) for path in reversal.file.rglob("*"))


def _delete(reversal: Reversal) -> None:
    durable.remove(reversal.file)
    with suppress(OSError):  # a folder that still holds something stays
        for folder in Path(reversal.path).parents[:-1]:
            (reversal.workspace / folder).rmdir()


def _write(file: Path, content: Content, private_mode: int | None) -> None:
    if os.path.realpath(file.parent) != str(file.parent):
        raise OSError(f"{file.parent} is reached through a link")
    durable.make_folder(file.parent)
    if file.is_dir() and not file.is_symlink():
        file.rmdir()
    if file.is_symlink() or content.mode == LINK:
        file.unlink(missing_ok=True)
    if content.mode == LINK:
        os.symlink(content.data, file)
        durable.sync_folder(file.parent)
        return
    if file.exists() and file.stat().st_nlink == 1:
        in_place.write(file, content.data)
    else:  # a hard link may be the work's own doing, and its other name must keep what it holds
        durable.replace(file, content.data, None if file.exists() else private_mode)
    mode = stat.S_IMODE(file.stat().st_mode)
    if bool(mode & stat.S_IXUSR) != (content.mode == PROGRAM):
        file.chmod(mode | (mode & 0o444) >> 2 if content.mode == PROGRAM else mode & ~0o111)
