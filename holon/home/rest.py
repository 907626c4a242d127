"""The note that a wake leaves behind, so that a driver can tell cheaply whether another is needed."""

import os
import zlib
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

import msgspec

from holon.home import durable
from holon.home.layout import Agent, scan
from holon.home.shelves import stamp


class Rest(msgspec.Struct):
    fingerprint: int
    due_at: datetime | None
    tasks: list[str]
    children: list[str]


def fingerprint(agent: Agent, children: Sequence[str]) -> int:
    """Changes whenever a file that a wake would read does."""
    paths = [str(path) for path in (agent.home.config, agent.home.secrets, agent.config, agent.briefs)]
    for folder in (
        agent.work_items,
        agent.timers,
        agent.journal,
        *(Agent(agent.home, name).work_items for name in children),
    ):
        paths += sorted(entry.path for entry in scan(folder))
    stamps = []
    for path in paths:
        with suppress(OSError):
            stamps.append((path, stamp(os.stat(path))))
    return zlib.crc32(ascii(stamps).encode())


def read(agent: Agent) -> Rest | None:
    try:
        return msgspec.json.decode((agent.cache / "rest.json").read_bytes(), type=Rest)
    except (OSError, msgspec.MsgspecError, UnicodeError):
        return None


def write(agent: Agent, rest: Rest) -> None:
    durable.write_cache(agent.cache / "rest.json", msgspec.json.encode(rest))


def clear(agent: Agent) -> None:
    (agent.cache / "rest.json").unlink(missing_ok=True)
