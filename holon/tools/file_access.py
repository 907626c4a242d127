"""Which files the file tools may touch, and how they reach them."""

import os
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path

from holon.core.errors import HolonError, InvalidError, StorageError, closest
from holon.home.layout import Agent, scan
from holon.home.store import View
from holon.system import durable, in_place, listings
from holon.work import workspaces

LARGEST = 16 * 2**20


def is_tracked(agent: Agent, path: Path) -> bool:
    in_home = any(path.is_relative_to(folder.resolve()) for folder in (agent.home.path, agent.path))
    return in_home and not any(path.is_relative_to(folder.resolve()) for folder in (agent.workspace, agent.worktrees))


def digest(data: bytes | None) -> str:
    from hashlib import sha256

    return "" if data is None else sha256(data).hexdigest()[:32]


def read(view: View, path: Path) -> bytes:
    try:
        with _pinned(view, path) as handle:
            return durable.read_regular(handle, LARGEST)
    except InvalidError:
        raise HolonError(f"{path} is not a regular file of up to 16 MiB; use ExecCommand for it") from None


def names_in(view: View, folder: Path) -> list[str]:
    with _pinned(view, folder) as handle:
        return listings.shown(handle)


def namesake(view: View, missing: Path) -> str:
    """A remedy that names the file which was probably meant, if there is one."""
    with suppress(HolonError, OSError):
        if likely := closest(missing.name, names_in(view, missing.parent)):
            return f"did you mean {likely!r}?"
    return ""


def _pinned(view: View, path: Path) -> AbstractContextManager[Path]:
    return sandbox.pinned(path) if (sandbox := workspaces.sandbox(view)) else nullcontext(path)


def read_if_there(view: View, path: Path) -> bytes | None:
    return read(view, path) if path.exists() else None


def write(view: View, path: Path, data: bytes) -> None:
    try:
        if sandbox := workspaces.sandbox(view):
            sandbox.write(path, data)
        else:
            durable.make_folder(path.parent)
            in_place.write(path, data)
    except OSError as error:
        if path.is_file() and read(view, path) == data:  # only the last sync failed, so it is not "not done"
            raise StorageError(error.errno, error.strerror, str(path)) from None
        raise


def permitted(view: View, written: str, *, writing: bool) -> Path:
    """Refuse what is the operator's or the runtime's, wherever symlinks lead."""
    if not written or "\0" in written:
        raise InvalidError("path is empty or holds a NUL; give a file's path")
    path = Path(os.path.realpath(workspaces.location(view) / os.path.expanduser(written)))
    if sandbox := workspaces.sandbox(view):
        sandbox.admit(path, writing=writing)
    home = view.agent.home
    fenced = [home.secrets, home.run, home.state, home.hooks]
    if writing:
        fenced += [home.config, *_shared_skills(view)]
    owner = path.relative_to(agents).parts[:1] if path.is_relative_to(agents := home.agents.resolve()) else ()
    for agent in (view.agent, *(Agent(home, name) for name in owner)):
        fenced += [agent.config, agent.hooks, agent.inbox, agent.state]
        if writing:
            fenced += [agent.role, agent.standing_orders, agent.work_items, agent.timers, agent.briefs, agent.bin]
    is_attachment = not writing and path.is_relative_to(view.agent.attachments.resolve())
    if not is_attachment and any(path.is_relative_to(os.path.realpath(place)) for place in fenced):
        remedy = "use the tool made for it, or ask the operator"
        raise HolonError(f"{path} belongs to the operator or the runtime; {remedy}")
    return path


def _shared_skills(view: View) -> list[Path]:
    """The home's, with those that are linked into it, unless they are in the very project that is being worked on."""
    folder, workspace = view.agent.home.skills, workspaces.real(view)
    linked = [Path(os.path.realpath(entry)) for entry in scan(folder) if entry.is_symlink()]
    apart = [real for real in linked if not (real.is_relative_to(workspace) or Path(workspace).is_relative_to(real))]
    return [folder, *apart]
