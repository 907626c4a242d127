"""Who may use the web page: one-time links, and the sessions that they become.

Each is a file in run/page/ that is named after the hash of its secret and holds its expiry.
"""

import os
from datetime import datetime, timedelta
from hashlib import sha256
from pathlib import Path
from typing import Literal

from holon.home.layout import Home, scan
from holon.system import clock, durable

Kind = Literal["link", "session"]

LIFETIMES: dict[Kind, timedelta] = {"link": timedelta(minutes=15), "session": timedelta(days=30)}


def issue(home: Home, kind: Kind) -> str:
    secret = os.urandom(20).hex()
    with home.lock("page"):
        for path in _all(home):
            if not _is_live(path):
                path.unlink(missing_ok=True)
        durable.write(_path(home, kind, secret), (clock.now() + LIFETIMES[kind]).isoformat().encode(), 0o600)
    return secret


def is_valid(home: Home, kind: Kind, secret: str) -> bool:
    return _is_live(_path(home, kind, secret))


def use_up(home: Home, kind: Kind, secret: str) -> bool:
    """Whether it was valid until now. Of several callers, only one is told so."""
    with home.lock("page"):
        if was_valid := is_valid(home, kind, secret):
            durable.remove(_path(home, kind, secret))
    return was_valid


def revoke_all(home: Home) -> int:
    """Gives the number of sessions that this has ended."""
    with home.lock("page"):
        paths = _all(home)
        sessions = sum(path.name.startswith("session-") and _is_live(path) for path in paths)
        for path in paths:
            durable.remove(path)
    return sessions


def _path(home: Home, kind: Kind, secret: str) -> Path:
    return home.run / "page" / f"{kind}-{sha256(secret.encode(errors='replace')).hexdigest()}"


def _all(home: Home) -> list[Path]:
    return [Path(entry.path) for entry in scan(home.run / "page")]


def _is_live(path: Path) -> bool:
    try:
        return clock.now() < datetime.fromisoformat(path.read_text())
    except (FileNotFoundError, ValueError):
        return False
