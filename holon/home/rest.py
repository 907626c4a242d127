"""The note that a wake leaves behind, so that others can tell cheaply how the agent stands, and if it needs another."""

import marshal
import os
import zlib
from collections.abc import Sequence
from datetime import date, datetime
from typing import Any

import msgspec

from holon.home.layout import Agent
from holon.system import durable
from holon.system.listings import names_in, without_briefs


class Rest(msgspec.Struct):
    fingerprint: int
    also: list[str]  # files that the fingerprint covers beyond the usual
    due_at: datetime | None = None
    tasks: list[str] = []
    headline: dict[str, Any] | None = None  # its line in `holon status`
    day: date | None = None  # of the spending in that


def fingerprint(agent: Agent, also: Sequence[str]) -> int:
    """Changes whenever a file that a wake would read does. This is most of what an idle tick costs."""
    items, timers, journal = map(agent.text_path, (Agent.work_items, Agent.timers, Agent.journal))
    skills, briefs = agent.text_path(Agent.skills), names_in(agent.text_path(Agent.briefs))
    paths = [str(agent.home.config), str(agent.home.secrets), agent.text_path(Agent.config)]
    paths += [f"{agent.home.agents}/{relative}" for relative in also]
    paths += [f"{items}/{name}" for name in without_briefs(names_in(items), briefs)]
    paths += [f"{timers}/{name}" for name in names_in(timers)]
    paths += [f"{skills}/{name}/{file}" for name in names_in(skills) for file in (".", "SKILL.md")]
    paths += [f"{journal}/{name}" for name in names_in(journal)]
    stamps: list[object] = [len(briefs)]
    for path in paths:
        try:
            status = os.stat(path)
        except OSError:
            continue
        stamps.append((path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return zlib.crc32(marshal.dumps(stamps, 2))


def read(agent: Agent) -> Rest | None:
    try:
        with open(agent.text_path(Agent.rest_note), "rb", buffering=0) as file:
            return msgspec.json.decode(file.read(), type=Rest)
    except (OSError, msgspec.MsgspecError, UnicodeError):
        return None


def write(agent: Agent, rest: Rest) -> None:
    durable.write_cache(agent.rest_note, msgspec.json.encode(rest))


def clear(agent: Agent) -> None:
    agent.rest_note.unlink(missing_ok=True)
