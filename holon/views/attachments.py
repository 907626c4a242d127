"""The files that came with messages and tool results."""

import re
from pathlib import Path

from holon.core.errors import NotFoundError
from holon.home.layout import Agent

_IMAGES = ("png", "jpeg", "gif", "webp")


def attachment(agent: Agent, name: str) -> tuple[Path, str]:
    """With a media type that no browser takes for a document: all but an image is plain bytes."""
    path = agent.attachments / name
    if not re.fullmatch(r"[0-9a-f]{20}\.\w{1,8}", name) or path.is_symlink() or not path.is_file():
        raise NotFoundError(f"{agent.name} keeps no attachment {name!r}; old ones go after limits.keep_days")
    suffix = path.suffix.removeprefix(".")
    return path, f"image/{suffix}" if suffix in _IMAGES else "application/octet-stream"
