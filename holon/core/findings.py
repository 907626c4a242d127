"""One line of `holon doctor`."""

from typing import Literal, NamedTuple

Level = Literal["ok", "warning", "problem"]


class Finding(NamedTuple):
    level: Level
    topic: str
    text: str  # with the remedy, unless all is well
