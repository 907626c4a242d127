"""The files that can give an agent something to do."""

import marshal
import os
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from holon.home import documents, skills, strays
from holon.home.layout import Agent, Place
from holon.system import patterns
from holon.system.listings import names_in, stamps_of, without_briefs

if TYPE_CHECKING:
    from holon.home.store import View

# The drivers ask for events from these. Where they cannot watch all, the earlier ones come first.
WATCHED = (Agent.inbox, Agent.work_items, Agent.timers, Agent.path, Agent.briefs)
# A change in these is either not urgent, or comes with the bell.
UNWATCHED = (Agent.skills, Agent.journal)

MOST_SUSPECTS = 20


def watched_folders(agents: Sequence[Agent]) -> list[Path]:
    return [Path(agent.text_path(place)) for place in WATCHED for agent in agents]


def fingerprint(agent: Agent, also: Sequence[str]) -> int:
    """Changes whenever a file that a wake would read does. This is most of what an idle tick costs."""
    briefs = names_in(agent.text_path(Agent.briefs))
    paths = [str(agent.home.config), str(agent.home.secrets)]
    paths += [f"{agent.home.agents}/{entry}" for entry in also if not _is_pattern(entry)]
    matches = [patterns.search(entry).files for entry in also if _is_pattern(entry)]
    paths += [path for files in matches for path in files or ()]
    stamps: list[object] = [len(briefs), *(files is None for files in matches), stamps_of(paths, "/")]
    for place in (*WATCHED, *UNWATCHED):
        folder = agent.text_path(place)
        if (names := _read_by_a_wake(place, folder, briefs)) and (found := stamps_of(names, folder)):
            stamps.append((folder, found))
    return zlib.crc32(marshal.dumps(stamps, 2))


def folders_of_patterns(also: Sequence[str]) -> list[Path]:
    """The drivers ask for events from these too."""
    return [folder for entry in also if _is_pattern(entry) for folder in patterns.search(entry).folders]


def _is_pattern(entry: str) -> bool:
    return entry.startswith("/")


def _read_by_a_wake(place: Place, folder: str, briefs: list[str]) -> list[str]:
    match place:
        case Agent.inbox | Agent.briefs:  # a wake empties the one, and the other is only counted
            return []
        case Agent.path:
            return [Agent.config.relative, Agent.stop_file.relative, *strays.looked_at(folder)]
        case Agent.work_items:
            return without_briefs(names_in(folder), briefs)
        case Agent.journal:
            return [name for name in names_in(folder) if name.endswith(".jsonl")]  # not the compressed ones
        case Agent.skills:
            files = skills.files_under(Path(folder)) if names_in(folder) else []
            return [str(path).removeprefix(f"{folder}/") for file in files for path in (file.parent, file)]
    return names_in(folder)


def also_watched(view: "View") -> list[str]:
    """Further files that bear on the agent, from agents/ on: its dependencies, its children's items, its parent's.

    After them come the patterns of its timers, which are absolute.
    """
    from holon.home import config
    from holon.work.watched_files import patterns_of

    agent, items = view.agent, view.items
    needed = {other for item in items.records.values() if item.depends_on and item.is_open for other in item.depends_on}
    known = sorted(name for name in needed & items.files.keys() if items.files[name].isprintable())
    paths = [path for name in known for path in (items.path(name), agent.brief(name))]
    for child in (Agent(agent.home, name) for name in view.ledger.tasks_in_role("child")):
        paths += [child.work_items / f"{child.name}{suffix}" for suffix in documents.SUFFIXES]
    if view.settings.agent.parent:
        paths += [ancestor.config for ancestor in config.lineage(agent)[1:]]
    return [str(path.relative_to(agent.home.agents)) for path in paths] + list(patterns_of(view).values())


def edited_after_their_briefs(agent: Agent) -> list[str]:
    """The ids of the latest. No wake reads such a file, but it may be new work under an old name."""
    briefs, items = agent.text_path(Agent.briefs), agent.text_path(Agent.work_items)
    if not (briefed := names_in(briefs)):
        return []
    files = names_in(items)
    suspects = []
    for file in set(files).difference(without_briefs(files, briefed)):
        name = file.rpartition(".")[0]
        try:
            if (saved := os.stat(f"{items}/{file}").st_ctime_ns) > os.stat(f"{briefs}/{name}.md").st_ctime_ns:
                suspects.append((saved, name))
        except OSError:
            continue
    return [name for _, name in sorted(suspects)[-MOST_SUSPECTS:]]
