"""The tools that change a file."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

from holon.core.callback_tokens import hidden
from holon.core.entries import FileKnown, Remembered, TrackedFileWritten
from holon.core.errors import HolonError, InvalidError
from holon.core.records import Record, Values
from holon.core.rewriting import TextFile
from holon.home.store import Change, View, storing
from holon.system import durable, in_place
from holon.tools import file_access as access
from holon.tools.base import Call, Tool


class WriteFile(Tool, frozen=True, kw_only=True):
    """Create or replace a file, and any folders on its way."""

    changes_files = True

    path: str
    content: str

    def run(self, call: Call) -> Values:
        return _rewrite_once(call, self.path, self._written, is_whole=True)

    def _written(self, view: View, path: Path, data: bytes | None) -> bytes:
        if data is None:
            return self.content.encode()
        new = TextFile(self.path, data, view.provider_keys).rewritten(self.content)
        known = view.ledger.known_files.get(str(path))
        if known and new != data and known.digest != access.digest(data):
            raise HolonError(
                f"not written: {self.path} has changed since you last read or wrote it; "
                "read it again with ReadFile, and keep what has changed"
            )
        if known and known.unread_from:
            raise HolonError(
                f"not written: you have not read {self.path} from line {known.unread_from} on, and that would be lost; "
                "use EditFile, read the rest, or delete the file first"
            )
        return new


class Edit(Record, frozen=True, kw_only=True):
    old_text: str
    new_text: str
    replace_all: bool = False


class EditFile(Tool, frozen=True, kw_only=True):
    """Replace text that occurs exactly once in a file, or with replace_all wherever it does."""

    changes_files = True
    blank_is_meant = ("new_text",)

    path: str
    old_text: str | None = None
    new_text: str | None = None
    replace_all: bool = False
    edits: Annotated[list[Edit], "instead: several, made in order, all or none"] = []

    def run(self, call: Call) -> Values:
        return _rewrite_once(call, self.path, partial(self._edited, self._all_edits()), is_whole=False)

    def _all_edits(self) -> list[Edit]:
        if self.edits and not (self.old_text or self.new_text):
            return self.edits
        if self.old_text is None or self.new_text is None:
            raise InvalidError(f"{'old_text' if self.old_text is None else 'new_text'} is missing; add it")
        return [Edit(old_text=self.old_text, new_text=self.new_text), *self.edits]

    def _edited(self, edits: list[Edit], view: View, path: Path, data: bytes | None) -> bytes:
        if data is None:
            raise HolonError(f"{self.path} does not exist; {access.namesake(view, path) or 'create it with WriteFile'}")
        for number, edit in enumerate(edits, 1):
            file = TextFile(self.path, data, view.provider_keys)
            try:
                data = file.edited(edit.old_text, edit.new_text, replace_all=edit.replace_all or self.replace_all)
            except HolonError as error:
                which = f"no edit was made, as edit {number} of {len(edits)} failed: " if self.edits else ""
                raise HolonError(f"{which}{error}") from None
            if len(data) > access.LARGEST:
                raise HolonError(f"not written: {self.path} would be over 16 MiB; use ExecCommand for it")
        return data


def _rewrite_once(
    call: Call, written: str, make: Callable[[View, Path, bytes | None], bytes], *, is_whole: bool
) -> Values:
    """Journal the file's digests before and after, so that recovery can tell whether the write happened."""

    def intend(view: View) -> Values:
        path = access.permitted(view, written, writing=True)
        old = access.read_if_there(view, path)
        new = make(view, path, old)
        if access.is_tracked(view.agent, path) and hidden(text := new.decode(errors="replace")) != text:
            raise HolonError(f"{path} is kept in git, and a callback URL is a secret; leave the URL out")
        return {"path": str(path), "before": access.digest(old), "after": access.digest(new)}

    intent = call.once(intend)
    path = Path(intent["path"])
    if not intent.get("written"):
        with call.changing() as change:
            present, spare = (access.read_if_there(change, one) for one in (path, in_place.spare_copy(path)))
            if spare is not None and access.digest(spare) == intent["after"]:
                access.write(change, path, spare)
            elif access.digest(present) == intent["before"]:
                access.write(change, path, make(change, path, present))
            elif access.digest(present) == intent["after"]:
                with storing():  # an earlier attempt wrote it, and may have died before the sync
                    durable.sync_folder(path.parent)
            else:
                raise HolonError(f"something else changed {path} during this call; read it again")
            _note_written(change, intent, is_whole=is_whole)
            if call.key:
                change.record(Remembered(key=call.key, value=intent | {"written": True}))
    return {"path": str(path), "status": "written"}


def _note_written(change: Change, intent: Values, *, is_whole: bool) -> None:
    path, known = intent["path"], change.ledger.known_files.get(intent["path"])
    if is_whole or known is None:
        change.record(FileKnown(path=path, digest=intent["after"]))
    elif known.digest == intent["before"]:  # otherwise it still holds an edit that the agent has not seen
        change.record(FileKnown(path=path, digest=intent["after"], unread_from=known.unread_from))
    if access.is_tracked(change.agent, Path(path)):
        change.record(TrackedFileWritten(path=os.path.relpath(path, change.agent.path.resolve())))
