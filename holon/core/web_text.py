"""Text from the web: made safe to show to a model, and cut into pages."""

import re

from holon.core.text import printable, start_that_fits, storable

PAGE_CHARACTERS = 24_000

# A person does not see these, but a model reads them. The joiners that some scripts need are kept.
_INVISIBLE = "[\u00ad\u200b\u2060-\u2064\ufeff\U000e0000-\U000e007f]"
# The start of one of Holon's own tags, in any spelling. `Vec<Message>` and the like are common in code, and pass.
_FRAME = r"<(?!(?<=[A-Za-z0-9]<)(?:Message|State)[>,\[])(?=[^\w<]*(?i:message|state|briefing)\b)"


def defused(text: str) -> str:
    """With nothing hidden in it, and nothing that could pass for one of Holon's own frames."""
    return re.sub(_FRAME, "&lt;", re.sub(_INVISIBLE, "", printable(storable(text))))


def page_at(text: str, offset: int, room: int) -> str:
    """What fits `room` bytes of a request. It ends with a whole line, unless that would waste half the page."""
    page = start_that_fits(text[offset : offset + PAGE_CHARACTERS], room)
    if offset + len(page) < len(text) and (line_end := page.rfind("\n") + 1) > len(page) // 2:
        return page[:line_end]
    return page
