"""One line of `holon doctor`."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    level: Literal["ok", "warning", "problem"]
    topic: str
    text: str  # with the remedy, unless all is well
