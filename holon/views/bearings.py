"""What a newcomer would look up first: the time, the system, and what the workspace holds."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from holon.core.errors import HolonError
from holon.core.masking import masked
from holon.core.text import one_line, storable
from holon.home.store import View
from holon.system import clock, git, listings
from holon.work import guidance, projects, workspaces

GIT_SECONDS = 2
MOST_NAMES = 40
MOST_CHANGES = 12
PLAINLY = ("-c", "core.quotePath=false", "-c", "color.ui=never", "-c", "color.status=never", "-c", "core.fsmonitor=")


def local_time(now: datetime) -> str:
    local = now.astimezone(clock.zone())
    return f"{local:%A} {local.isoformat(' ', 'minutes')} ({clock.zone_name() or local.tzname()})"


def of_workspace(view: View) -> str:
    """This runs git, so it comes before taking any lock."""
    workspace = workspaces.location(view)
    lines = [_system(view), f"In {workspace}: {_top_level(workspace)}", *_repository(view, workspace)]
    return masked(view.provider_keys, storable("\n".join(lines)))


def _system(view: View) -> str:
    from shutil import which

    kernel, settings = os.uname(), view.settings.agent
    name = kernel.sysname
    with suppress(OSError):
        if found := re.search(r'(?m)^PRETTY_NAME="?([^"\n]+)', Path("/etc/os-release").read_text(errors="replace")):
            name = found[1]
    if settings.exec_prefix:
        where = f"elsewhere, through `{one_line(' '.join(settings.exec_prefix))}`, but the file tools work here"
    elif settings.permissions.sandbox:
        where = f"in a sandbox, {'with' if settings.permissions.network else 'without'} a network"
    else:
        where = f"in {'bash' if which('bash') else 'sh'}{', as root' if os.geteuid() == 0 else ''}"
    return f"System: {name}, {kernel.machine}. Commands run {where}."


def _top_level(workspace: Path) -> str:
    try:
        names = [name for name in listings.shown(workspace) if name.rstrip("/") != ".git"]
    except OSError as error:
        return f"({error.strerror})"
    return _some(sorted(names, key=lambda name: name.startswith(".")), MOST_NAMES) or "(nothing)"


def _repository(view: View, workspace: Path) -> Iterator[str]:
    top = projects.folders_from_top(view)[0]
    if not os.path.exists(top / ".git"):
        yield "It is not in a git repository."
        return
    try:
        # A repository's settings can name programs for git to run, and a sandboxed agent can write those settings.
        inside = sandbox.command([], workspace) if (sandbox := workspaces.sandbox(view)) else []

        def ask(*arguments: str) -> list[str]:
            env = {"GIT_LITERAL_PATHSPECS": "0"}
            return git.run(workspace, *PLAINLY, *arguments, seconds=GIT_SECONDS, env=env, inside=inside).splitlines()

        branch, *changes = ask("status", "--short", "--branch")
        at_top = "" if top.resolve() == workspace.resolve() else f", whose top is {top}"
        yield f"Git{at_top}: {one_line(branch.removeprefix('## '))}; {_some(changes, MOST_CHANGES) or 'clean'}"
        if "No commits yet" not in branch:
            yield "Last commits: " + _some(ask("log", "-3", "--format=%h %s", "--no-show-signature"), 3)
        if guides := ask("ls-files", "--", *(f"*/{name}" for name in guidance.NAMES)):
            yield f"Guidance for its subfolders: {_some(guides, MOST_CHANGES)}"
    except HolonError as error:
        yield f"Git: not known ({one_line(str(error), 200)})"


def _some(rows: list[str], most: int) -> str:
    more = f", and {len(rows) - most} more" if len(rows) > most else ""
    return ", ".join(one_line(row, 80) for row in rows[:most]) + more
