import os
from collections.abc import Callable
from pathlib import Path

from holon.core.callback_tokens import hidden
from holon.core.entries import FileKnown, Remembered, TrackedFileWritten
from holon.core.errors import HolonError
from holon.core.records import Values
from holon.core.rewriting import TextFile
from holon.home.store import Change, View, storing
from holon.system import durable, in_place
from holon.tools import file_access as access
from holon.tools.base import Call, Tool
from holon.work import workspaces

PAGE_CHARACTERS = 24_000
PAGE_LINES = 2000


class ReadFile(Tool, frozen=True, kw_only=True):
    """Read a text file. Paths are relative to the workspace."""

    path: str
    start_line: int = 1
    max_lines: int = PAGE_LINES

    def run(self, call: Call) -> Values:
        workspaces.prepare(call.store)
        path = access.permitted(view := call.store.view(), self.path, writing=False)
        data = access.read(view, path)
        if (file := TextFile(self.path, data)).is_binary:
            raise HolonError(f"{path} is not a text file; look at it with ExecCommand")
        lines, first = file.lines(), max(self.start_line, 1)
        page = _page(lines[first - 1 : first - 1 + max(self.max_lines, 1)])
        next_line = first + len(page) if first + len(page) <= len(lines) else 0
        is_a_glance = self.max_lines < PAGE_LINES and (len(page) == self.max_lines or not next_line)
        _note_read(call, str(path), access.digest(data), first, next_line, is_a_glance=is_a_glance)
        result: Values = {"path": str(path), "content": "".join(page), "total_lines": len(lines)}
        return result | {"next_line": next_line} if next_line else result


def _note_read(call: Call, path: str, digest: str, first: int, next_line: int, *, is_a_glance: bool) -> None:
    """`next_line` is 0 at the end of the file. Whoever glances at a file knows that there is more."""
    known = call.store.ledger.known_files.get(path)
    if known and known.digest == digest:
        unread_from = known.unread_from
    elif is_a_glance and not known:
        unread_from = 0
    else:
        unread_from = 1
    if first <= unread_from:
        unread_from = max(next_line, unread_from) if next_line else 0
    is_news = known is None or (known.digest, known.unread_from) != (digest, unread_from)
    if is_news and call.actor.may_change(call.store.agent.name):
        with call.changing() as change:
            change.record(FileKnown(path=path, digest=digest, unread_from=unread_from))


def _page(lines: list[str]) -> list[str]:
    page: list[str] = []
    room = PAGE_CHARACTERS
    for line in lines:
        if page and len(line) > room:
            break
        page.append(line if len(line) <= room else line[:room] + "[… the rest of this line is omitted]\n")
        room -= len(line)
    return page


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


class EditFile(Tool, frozen=True, kw_only=True):
    """Replace text that occurs exactly once in a file."""

    changes_files = True

    path: str
    old_text: str
    new_text: str

    def run(self, call: Call) -> Values:
        return _rewrite_once(call, self.path, self._edited, is_whole=False)

    def _edited(self, view: View, path: Path, data: bytes | None) -> bytes:
        if data is None:
            raise HolonError(f"{self.path} does not exist; create it with WriteFile")
        return TextFile(self.path, data, view.provider_keys).edited(self.old_text, self.new_text)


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
