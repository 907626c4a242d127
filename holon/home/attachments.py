"""Images and enclosed files in state/attachments/. Each is named after its content, and so is stored once."""

from pathlib import Path

from holon.core.images import Image
from holon.home.layout import Agent
from holon.system import durable


def keep_image(agent: Agent, data: bytes) -> Image:
    """Raises InvalidError if it is not a sound image."""
    from holon.system import pictures

    picture = pictures.fitted(data)
    kind, (width, height) = picture.format.lower(), picture.original_size
    path = keep(agent, picture.data, kind)
    scaled_from = f"{width}x{height}" if picture.size != picture.original_size else ""
    return Image(str(path), f"image/{kind}", *picture.size, len(picture.data), scaled_from)


def keep(agent: Agent, data: bytes, suffix: str, prefix: str = "") -> Path:
    """Writing it again also makes it new to the retention limits."""
    from hashlib import sha256

    path = agent.attachments / f"{prefix}{sha256(data).hexdigest()[:20]}.{suffix}"
    with agent.home.lock("attachments"):  # two writers of the same content would share a staging file
        durable.write(path, data)
    return path


def present_place(agent: Agent, path: str) -> Path:
    """The home may have moved since the path was journalled."""
    return agent.attachments / Path(path).name
