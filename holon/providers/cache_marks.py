"""Claude caches a request only up to its marks. They are the same over Anthropic's API and over OpenRouter's."""

from datetime import timedelta
from typing import NamedTuple

from holon.core.records import Values
from holon.providers.base import Prompt

SHORT, LONG = timedelta(minutes=5), timedelta(hours=1)
MARGIN = timedelta(seconds=30)  # the lifetime runs from the start of a request, and a wake may be late


class Marks(NamedTuple):
    after: dict[int, Values]  # by the length of the history before it; the system prompt's is at 0
    short_seconds: int = 0


def marks_for(prompt: Prompt) -> Marks:
    """The longer lifetime costs more to write, so it is only for what a wake within the hour will read."""
    if (caching := prompt.cache_hints) is None:
        return Marks({})
    is_long = SHORT - MARGIN < caching.pause < LONG
    brief = {"cache_control": {"type": "ephemeral"}}
    lasting = {"cache_control": {"type": "ephemeral", "ttl": "1h"}} if is_long else brief
    marks = dict.fromkeys((0, *caching.lasting), lasting) | {len(prompt.history): brief if caching.lasting else lasting}
    return Marks(marks, 0 if is_long else SHORT.seconds)
