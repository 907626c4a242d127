import os
from collections.abc import Callable
from contextlib import nullcontext
from itertools import islice
from pathlib import Path

from holon.core.callback_tokens import hidden
from holon.core.entries import Remembered, TrackedFileWritten
from holon.core.errors import HolonError, InvalidError, StorageError
from holon.core.records import Values
from holon.home.layout import Agent
from holon.home.store import View, storing
from holon.system import durable
from holon.tools.base import Call, Tool
from holon.work import workspaces

PAGE_CHARACTERS = 24_000
LARGEST = 16 * 2**20


class ReadFile(Tool, frozen=True, kw_only=True):
    """Read a text file. Paths are relative to the workspace."""

    path: str
    start_line: int = 1
    max_lines: int = 2000

    def run(self, call: Call) -> Values:
        workspaces.prepare(call.store)
        path = _permitted(view := call.store.view(), self.path, writing=False)
        data = _read(view, path)
        if b"\0" in data:
            raise HolonError(f"{path} is not a text file; look at it with ExecCommand")
        lines = data.splitlines(keepends=True)
        first = max(self.start_line, 1)
        page: list[str] = []
        room = PAGE_CHARACTERS
        for line in islice(lines, first - 1, first - 1 + max(self.max_lines, 1)):
            text = line.decode(errors="replace")
            if page and len(text) > room:
                break
            page.append(text if len(text) <= room else text[:room] + "[… the rest of this line is omitted]\n")
            room -= len(text)
        result: Values = {"path": str(path), "content": "".join(page), "total_lines": len(lines)}
        return result | {"next_line": first + len(page)} if first + len(page) <= len(lines) else result


class WriteFile(Tool, frozen=True, kw_only=True):
    """Create or replace a file, and any folders on its way."""

    path: str
    content: str

    def run(self, call: Call) -> Values:
        return _rewrite_once(call, self.path, lambda _: self.content.encode())


class EditFile(Tool, frozen=True, kw_only=True):
    """Replace text that occurs exactly once in a file."""

    path: str
    old_text: str
    new_text: str

    def run(self, call: Call) -> Values:
        return _rewrite_once(call, self.path, self._edited)

    def _edited(self, data: bytes | None) -> bytes:
        if data is None:
            raise HolonError(f"{self.path} does not exist; create it with WriteFile")
        old, new = self.old_text.encode(), self.new_text.encode()
        if old not in data and b"\r\n" in data:
            old, new = (text.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n") for text in (old, new))
        if not old or old not in data:
            raise HolonError(f"old_text is not in {self.path}; read the file, and copy the text exactly")
        if data.find(old) != data.rfind(old):
            raise HolonError(f"old_text occurs more than once in {self.path}; include more of what surrounds it")
        return data.replace(old, new)


def _rewrite_once(call: Call, written: str, make: Callable[[bytes | None], bytes]) -> Values:
    """Journal the file's digests before and after, so that recovery can tell whether the write happened."""

    def intend(view: View) -> Values:
        path = _permitted(view, written, writing=True)
        old = _read(view, path) if path.exists() else None
        new = make(old)
        if _is_tracked(view.agent, path) and hidden(text := new.decode(errors="replace")) != text:
            raise HolonError(f"{path} is kept in git, and a callback URL is a secret; leave the URL out")
        return {"path": str(path), "before": _digest(old), "after": _digest(new)}

    workspaces.prepare(call.store)
    intent = call.once(intend)
    path = Path(intent["path"])
    if not intent.get("written"):
        with call.changing() as change:
            present = _read(change, path) if path.exists() else None
            if _digest(present) == intent["before"]:
                _write(change, path, make(present))
            elif _digest(present) == intent["after"]:
                with storing():  # an earlier attempt wrote it, and may have died before the sync
                    durable.sync_folder(path.parent)
            else:
                raise HolonError(f"something else changed {path} during this call; read it again")
            if _is_tracked(change.agent, path):
                change.record(TrackedFileWritten(path=os.path.relpath(path, change.agent.path.resolve())))
            if call.key:
                change.record(Remembered(key=call.key, value=intent | {"written": True}))
    return {"path": str(path), "status": "written"}


def _is_tracked(agent: Agent, path: Path) -> bool:
    in_home = any(path.is_relative_to(folder.resolve()) for folder in (agent.home.path, agent.path))
    return in_home and not any(path.is_relative_to(folder.resolve()) for folder in (agent.workspace, agent.worktrees))


def _digest(data: bytes | None) -> str:
    from hashlib import sha256

    return "" if data is None else sha256(data).hexdigest()[:32]


def _read(view: View, path: Path) -> bytes:
    try:
        with sandbox.pinned(path) if (sandbox := workspaces.sandbox(view)) else nullcontext(path) as handle:
            return durable.read_regular(handle, LARGEST)
    except InvalidError:
        raise HolonError(f"{path} is not a regular file of up to 16 MiB; use ExecCommand for it") from None


def _write(view: View, path: Path, data: bytes) -> None:
    try:
        (workspaces.sandbox(view) or durable).write(path, data)
    except OSError as error:
        if path.is_file() and _read(view, path) == data:  # only the last sync failed, so it is not "not done"
            raise StorageError(error.errno, error.strerror, str(path)) from None
        raise


def _permitted(view: View, written: str, *, writing: bool) -> Path:
    """Refuse what is the operator's or the runtime's, wherever symlinks lead."""
    if not written or "\0" in written:
        raise InvalidError("path is empty or holds a NUL; give a file's path")
    path = Path(os.path.realpath(workspaces.location(view) / os.path.expanduser(written)))
    if sandbox := workspaces.sandbox(view):
        sandbox.admit(path, writing=writing)
    home = view.agent.home
    fenced = [home.secrets, home.run, home.hooks, *([home.config] if writing else [])]
    owner = path.relative_to(agents).parts[:1] if path.is_relative_to(agents := home.agents.resolve()) else ()
    for agent in (view.agent, *(Agent(home, name) for name in owner)):
        fenced += [agent.config, agent.hooks, agent.inbox, agent.state]
        fenced += [agent.role, agent.work_items, agent.timers, agent.briefs] if writing else []
    is_attachment = not writing and path.is_relative_to(view.agent.attachments.resolve())
    if not is_attachment and any(path.is_relative_to(os.path.realpath(place)) for place in fenced):
        remedy = "use the tool made for it, or ask the operator"
        raise HolonError(f"{path} belongs to the operator or the runtime; {remedy}")
    return path
