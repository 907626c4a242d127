"""The briefs of finished WorkItems."""

import os
from datetime import UTC, datetime

from holon.core.briefs import ended_in, outcome_of, verified_in
from holon.core.errors import NotFoundError
from holon.core.items import Outcome
from holon.core.names import resolve_id
from holon.core.text import decode, storable
from holon.home.layout import Agent, scan
from holon.views.base import Info


class BriefInfo(Info, kw_only=True):
    id: str
    outcome: Outcome
    text: str
    objective: str
    verified: bool | None  # None if its item had no check
    ended_at: datetime


def all_briefs(agent: Agent) -> list[BriefInfo]:
    return [brief_of(agent, name) for name in _ids(agent)]


def oldest_first(agent: Agent) -> list[BriefInfo]:
    """A brief gives its time only to the second, so its file's settles a tie."""
    briefs = [(brief_of(agent, name), agent.brief(name).stat().st_mtime_ns) for name in _ids(agent)]
    return [brief for brief, _ in sorted(briefs, key=lambda pair: (pair[0].ended_at, pair[1]))]


def written_since(agent: Agent, since: datetime) -> list[BriefInfo]:
    """A file is never older than its brief, so most need not be read."""
    saved = (name for name in _ids(agent) if agent.brief(name).stat().st_mtime >= since.timestamp() - 1)
    found = (brief_of(agent, name) for name in saved)
    return [brief for brief in found if brief.ended_at >= since.replace(microsecond=0)]


def latest_briefs(agent: Agent, start: int, count: int) -> tuple[list[BriefInfo], int]:
    """One page of them, newest first, and how many there are in all. Only that page's files are read."""
    files = sorted(_files(agent), key=lambda entry: entry.stat().st_mtime_ns, reverse=True)
    return [brief_of(agent, entry.name.removesuffix(".md")) for entry in files[start : start + count]], len(files)


def one_brief(agent: Agent, wanted: str | None) -> BriefInfo:
    """By its item's id or the beginning of that, or else the latest."""
    remedy = "an item has one when it has ended, and `holon brief list --all` shows every agent's"
    if wanted is not None:
        return brief_of(agent, resolve_id("brief", wanted, _ids(agent), remedy))
    if not (briefs := oldest_first(agent)):
        raise NotFoundError(f"{agent.name} has no briefs; {remedy}")
    return briefs[-1]


def _files(agent: Agent) -> list[os.DirEntry[str]]:
    return [entry for entry in scan(agent.briefs) if entry.name.endswith(".md") and entry.is_file()]


def _ids(agent: Agent) -> list[str]:
    names = sorted(entry.name for entry in _files(agent))
    return [name.removesuffix(".md") for name in names]


def objective_in(brief: str) -> str:
    return brief.partition("\n")[0].removeprefix("# ").strip()


def brief_of(agent: Agent, name: str) -> BriefInfo:
    text = decode((path := agent.brief(name)).read_bytes())
    return BriefInfo(
        id=storable(name),
        outcome=outcome_of(text),
        text=text,
        objective=objective_in(text),
        verified=verified_in(text),
        ended_at=ended_in(text) or datetime.fromtimestamp(int(path.stat().st_mtime), UTC),
    )
