"""Flowed text and HTML as plain lines, in which ">" marks what is quoted."""

import re
from html.parser import HTMLParser

_BLOCKS = {"p", "div", "li", "tr", "table", "ul", "ol", "pre", "hr", "blockquote", "h1", "h2", "h3", "h4", "h5", "h6"}
_UNSEEN = {"title", "style", "script"}


def unflowed(text: str, deletes_space: bool) -> str:
    """In format=flowed (RFC 3676), a line that ends in a space goes on in the next."""
    pieces: list[str] = []
    open_marks = None  # the quotation marks of a line that goes on
    for line in text.splitlines():
        content = line.lstrip(">")
        marks = line[: len(line) - len(content)]
        content = content.removeprefix(" ")
        if marks != open_marks or content == "-- ":
            pieces.append(f"\n{marks} " if marks or content.startswith(">") else "\n")
        goes_on = content.endswith(" ") and content != "-- "
        pieces.append(content[:-1] if goes_on and deletes_space else content)
        open_marks = marks if goes_on else None
    return "".join(pieces).removeprefix("\n")


def text_of_html(html: str) -> str:
    reader = _Reader()
    html = html.replace("<![", "<!-[")  # the parser raises on a marked section that it does not know
    html = re.sub(r"<(?![A-Za-z/!?])", "&lt;", html)  # and is slow over each "<" that begins no tag
    reader.feed(html + "<p>")
    return "\n".join(reader.lines)


class _Reader(HTMLParser):
    """Unlike a conversion to Markdown, it adds no markup to what the sender typed."""

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[str] = []
        self._line = ""
        self._depths = dict.fromkeys(("blockquote", "pre", *_UNSEEN), 0)
        self._link = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "br" or (tag in _BLOCKS and self._line.strip()):
            self._end_line()
        if tag in self._depths:
            self._depths[tag] += 1
        elif tag == "li":
            self._line = "- "
        elif tag == "a":
            self._link = dict(attrs).get("href") or ""

    def handle_endtag(self, tag: str) -> None:
        if tag in _BLOCKS and self._line.strip():
            self._end_line()
        if tag in self._depths:
            self._depths[tag] = max(self._depths[tag] - 1, 0)
        elif tag in ("td", "th"):
            self._line += " "
        elif tag == "a" and self._link.startswith("http") and self._link.rstrip("/") not in self._line[-4000:]:
            self._line += f" <{self._link}>"
            self._link = ""

    def handle_data(self, data: str) -> None:
        if any(self._depths[tag] for tag in _UNSEEN):
            return
        if not self._depths["pre"]:
            data = re.sub(r"[ \t\r\n]+", " ", data)
            self._line += data if self._line[-1:].strip() else data.lstrip(" ")
            return
        *whole, rest = data.split("\n")
        for line in whole:
            self._line += line
            self._end_line()
        self._line += rest

    def _end_line(self) -> None:
        self.lines.append(f"> {self._line}" if self._depths["blockquote"] else self._line)
        self._line = ""
