"""Others' text as HTML that runs nothing and fetches nothing."""

import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markupsafe import Markup, escape

from holon.core.text import clip, printable

LONGEST = 60_000  # characters


class _Renderer(RendererHTML):
    """Each method is the rule for the token of its name."""

    def link_open(self, tokens: Sequence[Token], index: int, *_: object) -> str:
        return Markup('<a href="{}" rel="noreferrer nofollow" target="_blank">').format(tokens[index].attrs["href"])

    def link_close(self, tokens: Sequence[Token], index: int, *_: object) -> str:
        """A link's words may mislead, so where it leads is written after them."""
        opening = next(tokens[earlier] for earlier in reversed(range(index)) if tokens[earlier].type == "link_open")
        if opening.markup == "autolink":
            return "</a>"
        return Markup(' <span class="host">({})</span></a>').format(_host_of(str(opening.attrs["href"])))

    def image(self, tokens: Sequence[Token], index: int, *_: object) -> str:
        token = tokens[index]
        return Markup('<span class="host">[image not loaded: {} {}]</span>').format(token.content, token.attrs["src"])

    def heading_open(self, *_: object) -> str:
        """The outline is the page's own."""
        return '<p class="heading">'

    def heading_close(self, *_: object) -> str:
        return "</p>"

    def table_open(self, *_: object) -> str:
        return '<div class="wide" tabindex="0"><table>'

    def table_close(self, *_: object) -> str:
        return "</table></div>"

    def th_open(self, *_: object) -> str:
        """Without its alignment, which would be an inline style."""
        return "<th>"

    def td_open(self, *_: object) -> str:
        return "<td>"


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("http://", "https://")) and bool(_host_of(url))


_markdown = _Markdown("js-default", {"breaks": True}, renderer_cls=_Renderer)  # a preset in which HTML is text


def markdown(text: str) -> Markup:
    return Markup(_markdown.render(printable(clip(text, LONGEST))))


def with_code(text: str) -> Markup:
    """For Holon's own messages, which are plain but for commands in backticks."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(printable(text)))))


def _host_of(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""
