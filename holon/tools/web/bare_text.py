"""The text of a page that cannot be made into Markdown. This builds no tree, so its time is linear."""

import re
from html import unescape

# Each alternative that begins runs on to its end or the page's, so nothing is scanned twice.
_MARKUP = r"(?is)<!--.*?(?:-->|\Z)|<(script|style)\b.*?(?:</\1\s*>|\Z)|<[a-z/!?][^>]*>?"
_BLOCK = re.compile(r"(?i)</?(?:p|div|br|li|tr|dt|dd|pre|title|h[1-6])\b")
_CELL = re.compile(r"(?i)<t[dh]\b")


def of(html: str) -> str:
    def gap(markup: re.Match[str]) -> str:
        if _BLOCK.match(markup[0]):
            return "\n"
        return "\t" if _CELL.match(markup[0]) else ""

    # `unescape` raises on a number of some thousand digits.
    text = unescape(re.sub(r"&#[0-9]{20,}", "", re.sub(_MARKUP, gap, html)))
    return "\n".join(line.rstrip() for line in text.splitlines() if line.strip())
