"""Bringing files into line with an agent's new name. All of it is safe to do again after a crash."""

import os
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from holon.core import entries as e
from holon.core.errors import HolonError
from holon.core.items import WorkItem
from holon.core.records import Record, Values, to_values
from holon.core.settings import AgentConfig
from holon.core.timers import Timer
from holon.home import config, documents, identity, spending, toml_text
from holon.home.folders import Folder, ItemFolder
from holon.home.layout import Agent, Home, scan
from holon.system import durable, git


def carry_out(entry: e.Relocated, agent: Agent) -> None:
    move_paths_in_files(agent, entry.paths)
    if entry.is_copy:
        _give_up_the_originals(agent, entry)
    else:
        _relink_worktrees(agent, entry.paths)
        if not Agent(agent.home, entry.old).journal.exists():  # or else the name is another agent's by now
            _rename_in_home(agent.home, entry)
    identity.record_name(agent)


def move_paths_in_files(agent: Agent, paths: Mapping[str, str]) -> None:
    """In its settings, and in its open items and timers."""
    with agent.home.settings_lock():
        _revise(agent.config, AgentConfig, paths)
    items, timers = ItemFolder(agent), Folder(agent, "timer", Timer)
    for folder, kind in ((items, WorkItem), (timers, Timer)):
        folder.refresh()
        for name in [name for name, record in folder.records.items() if record.is_open]:
            _revise(folder.path(name), kind, paths)


def _revise(path: Path, kind: type[Record], paths: Mapping[str, str], new_parent: Mapping[str, str] = {}) -> None:
    with suppress(HolonError, FileNotFoundError, PermissionError):  # `check` names a file that cannot be read
        was = to_values(documents.read(path, kind, strict=False)[0])
        values: Values = {key: _moved(was[key], paths) for key in ("workspace", "path") if key in was}
        if was.get("parent") in new_parent:
            values["parent"] = new_parent[was["parent"]]
        documents.change(path, kind, {key: value for key, value in values.items() if value != was[key]}, was)


def _moved(written: str, paths: Mapping[str, str]) -> str:
    path = os.path.expanduser(written)
    return next((new + path[len(old) :] for old, new in paths.items() if f"{path}/".startswith(f"{old}/")), written)


def _give_up_the_originals(agent: Agent, entry: e.Relocated) -> None:
    for index in scan(agent.callbacks):
        durable.remove(Path(index.path))
    for name in entry.tasks:
        durable.discard(agent.tasks / name)
    if agent.worktrees.is_dir():  # git takes them for the original's, and would commit to its branches
        for worktree in scan(agent.worktrees):
            if (link := Path(worktree.path, ".git")).is_file():
                durable.remove(link)
        durable.make_folder(agent.attachments)
        agent.worktrees.rename(agent.attachments / f"worktrees-{entry.seq}")
        durable.sync_folder(agent.path)


def _relink_worktrees(agent: Agent, paths: Mapping[str, str]) -> None:
    for worktree in scan(agent.worktrees):
        with suppress(HolonError, OSError):  # its repository is gone
            record = Path(worktree.path, ".git").read_text().removeprefix("gitdir:").strip()
            repository = Path(worktree.path, _moved(record, paths)).parent.parent
            git.run(repository, "worktree", "repair", worktree.path)


def _rename_in_home(home: Home, entry: e.Relocated) -> None:
    spending.rename(home, entry.old, entry.new, entry.at.date())
    with home.settings_lock():
        for other in home.all_agents():
            _revise(other.config, AgentConfig, entry.paths, {entry.old: entry.new})
        with suppress(HolonError, PermissionError):
            if config.read_home_config(home).channels:
                edit = partial(_with_channels_renamed, entry)
                durable.revise(home.config, lambda data: documents.with_text_edited(data, edit), documents.LARGEST)


def _with_channels_renamed(entry: e.Relocated, text: str) -> str:
    for name, channel in toml_text.parse(text).get("channels", {}).items():
        for key in ("agent", "agents"):
            if (written := channel.get(key)) == entry.old:
                text = toml_text.put(text, ["channels", name, key], entry.new)
            elif isinstance(written, list) and entry.old in written:
                renamed = [entry.new if one == entry.old else one for one in written]
                text = toml_text.put(text, ["channels", name, key], renamed)
    return text
