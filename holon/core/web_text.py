"""Outside text, such as the web's: made safe to show to a model, and cut into pages."""

import re
from itertools import pairwise

from holon.core.text import printable, start_that_fits, storable

PAGE_CHARACTERS = 24_000

# A person does not see these, but a model reads them. The joiners that some scripts need are kept.
_INVISIBLE = "[\u00ad\u200b\u2060-\u2064\ufeff\U000e0000-\U000e007f]"

# The engine templates cannot import Holon, so their turn.py repeats this rule. One test holds both to it.
_NAME = r"(?:message|state|briefing)(?![./:-]?\w)"
_TAG = re.compile(  # what follows the "<"
    rf"""[\s\\]*/[\s/]*{_NAME}                           # a closing tag
    | \s*{_NAME}(?:[\s/]*>|\s+[\w:-]+=)                  # an opening tag, bare or with an attribute
    | [^>]*\btrust\s*=\W*(?:operator|runtime|guidance)   # any tag that claims to be trusted""",
    re.IGNORECASE | re.VERBOSE,
)


def defused(text: str) -> str:
    """With nothing hidden in it, and nothing that could pass for one of Holon's own frames."""
    return without_frame_tags(re.sub(_INVISIBLE, "", printable(storable(text))))


def without_frame_tags(text: str) -> str:
    """Code such as `List<Message>` and `i < state.n` stays as it is, since the model may have to copy it."""
    pieces = text.split("<")
    return pieces[0] + "".join(
        ("&lt;" if _is_tag(before, after) else "<") + after for before, after in pairwise(pieces)
    )


def _is_tag(before: str, after: str) -> bool:
    """Whether the "<" between the two begins a frame's tag."""
    if not after.isprintable():  # an invisible character must not disguise the name
        after = "".join(letter for letter in after if letter.isprintable() or letter.isspace())
    if re.match(r"[\w:]", before[-1:]):  # as in a type's argument, or a comparison without spaces
        return bool(_TAG.match(after)) and not re.match(r" ?[A-Z][a-z]+ ?>", after)
    return bool(_TAG.match(after) or re.match(rf"(?i){_NAME}\s[^>\n]*>", after))


def page_at(text: str, offset: int, room: int) -> str:
    """What fits `room` bytes of a request. It ends with a whole line, unless that would waste half the page."""
    page = start_that_fits(text[offset : offset + PAGE_CHARACTERS], room)
    if offset + len(page) < len(text) and (line_end := page.rfind("\n") + 1) > len(page) // 2:
        return page[:line_end]
    return page
