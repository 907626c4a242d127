"""Other people's text, made fit for the screen. Widgets are given `Text` or `Prose`, so nothing is read as markup."""

from datetime import datetime

from markdown_it import MarkdownIt
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import CodeBlock, Heading, Markdown
from rich.syntax import Syntax
from rich.text import Text

from holon.core.callback_tokens import hidden
from holon.core.text import clip, one_line, printable, storable, verbatim
from holon.core.times import distance_to
from holon.system import clock

MOST_CHARACTERS = 40_000  # laying out more would stall the screen

ACCENT, GOOD, NOTICE, BAD, FAINT = "#7aa2f7", "#9ece6a", "#e0af68", "#f7768e", "#8d95b8"

# With HTML on, `Vec<T>` would lose its `<T>`.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"])


def safe(text: str) -> str:
    return hidden(printable(storable(text)))


def spelled(text: str) -> str:
    return verbatim(hidden(text))


def plain(text: str, style: str = "") -> Text:
    return Text(clip(safe(text), MOST_CHARACTERS), style)


def line(text: str, style: str = "") -> Text:
    return Text(one_line(safe(text), 300), style)


def row(*parts: str | Text | tuple[str, str]) -> Text:
    return Text.assemble(*parts, no_wrap=True, overflow="ellipsis")


def lines(*parts: Text | None) -> Text:
    return Text("\n").join(part for part in parts if part is not None)


def when(instant: datetime) -> str:
    return distance_to(instant, clock.now())


def time_of(instant: datetime) -> str:
    local = instant.astimezone()
    return f"{local:%H:%M}" if local.date() == clock.now().astimezone().date() else f"{local:%Y-%m-%d %H:%M}"


class _Heading(Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Text(self.text.plain, f"bold {ACCENT}")


class _Code(CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Syntax(self.text.plain.rstrip(), self.lexer_name, theme=self.theme, word_wrap=True, padding=(0, 1))


class Prose(Markdown):
    """Markdown in one widget, where Textual's own takes one for each block. A link shows where it leads."""

    elements = Markdown.elements | {"heading_open": _Heading, "fence": _Code, "code_block": _Code}

    def __init__(self, text: str) -> None:
        super().__init__("", code_theme="github-dark", hyperlinks=False)
        self.markup = clip(safe(text), MOST_CHARACTERS)
        self.parsed = _PARSER.parse(self.markup)
        for token in self.parsed:
            for child in token.children or ():
                child.content = safe(child.content)  # again, since `&#x202e;` has only now become a character
                if child.type == "softbreak":  # a script's lines of output must not run together
                    child.type = "hardbreak"
