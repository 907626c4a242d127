"""The prompt, and lists that keep their place while what they list changes."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from rich.console import RenderableType
from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical, VerticalScroll
from textual.message import Message
from textual.widgets import OptionList, Static, TextArea
from textual.widgets.option_list import Option

from holon.core.text import printable
from holon.tui.text import FAINT


class Listed(Protocol):
    id: str


L = TypeVar("L", bound=Listed)


class Composer(TextArea):
    @dataclass
    class Sent(Message):
        text: str

    def __init__(self, placeholder: str = "") -> None:
        super().__init__(placeholder=placeholder, highlight_cursor_line=False)
        self.cursor_blink = False

    async def on_key(self, event: events.Key) -> None:
        """Not bindings, which would overtake the letters typed just before."""
        if event.key in ("enter", "ctrl+j", "shift+enter", "alt+enter"):
            event.prevent_default().stop()
            if event.key != "enter":
                self.insert("\n")
            elif text := self.text.strip():
                self.clear()
                self.post_message(self.Sent(text))

    def on_paste(self, event: events.Paste) -> None:
        event.text = printable("\n".join(event.text.splitlines()))  # terminals paste a new line as a return


class Prompt(Composer):
    """Up on its first line recalls what was sent earlier, and Down on its last leads back to what was being typed."""

    def __init__(self, read_earlier: Callable[[], Awaitable[list[str]]]) -> None:
        super().__init__()
        self._read_earlier = read_earlier
        self._texts: list[str] = []  # the one that was being typed, and then the earlier ones, newest first
        self._index = 0
        self.entered: list[str] = []  # newest first; a command is in no journal, and a prompt not at once

    async def on_key(self, event: events.Key) -> None:
        """Later keys wait while the earlier prompts are read, so that Up and Enter in one burst send the right one."""
        if event.key == "up" and self.navigator.is_first_wrapped_line(self.cursor_location):
            event.prevent_default().stop()
            if self._index == 0:
                self._texts = [self.text, *dict.fromkeys([*self.entered, *await self._read_earlier()])]
            self._recall(self._index + 1)
        elif event.key == "down" and self._index and self.navigator.is_last_wrapped_line(self.cursor_location):
            event.prevent_default().stop()
            self._recall(self._index - 1)
        elif event.key == "enter" and (text := self.text.strip()):
            self.entered.insert(0, text)
            self._index = 0

    def put(self, text: str) -> None:
        self.text, self._index = text, 0
        self.move_cursor(self.document.end)

    def _recall(self, index: int) -> None:
        if index < len(self._texts):
            self._texts[self._index] = self.text
            self.put(self._texts[index])
            self._index = index


class Rows(OptionList):
    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id, markup=False)
        self._rows: dict[str, Text] = {}

    @property
    def chosen(self) -> str | None:
        return self.highlighted_option.id if self.highlighted_option else None

    def step(self, direction: int) -> None:
        if self.highlighted is not None:
            self.highlighted = (self.highlighted + direction) % self.option_count

    def show(self, rows: dict[str, Text], choose: str | None = None) -> None:
        choose = choose or self.chosen
        if list(rows) != list(self._rows):
            self.set_options(Option(text, name) for name, text in rows.items())
        else:
            for name, text in rows.items():
                if text != self._rows[name]:
                    self.replace_option_prompt(name, text)
        self._rows = rows
        if rows:
            self.highlighted = list(rows).index(choose) if choose in rows else 0


class Browser(Vertical, Generic[L]):
    """A list, and under it the page of the record that is chosen."""

    def __init__(
        self, row: Callable[[L], Text], page: Callable[[L], RenderableType], if_empty: str, *, tails: bool
    ) -> None:
        super().__init__()
        self._row, self._page, self._if_empty, self._tails = row, page, if_empty, tails
        self._records: dict[str, L] = {}
        self._on_page: str | None = None
        self._body = Static()
        self.rows = Rows()
        self.rows.can_focus = False  # the prompt keeps the keyboard, and the arrows are passed on
        self.scroller = VerticalScroll(self._body, can_focus=False)

    def compose(self) -> ComposeResult:
        yield self.rows
        yield self.scroller

    def show(self, records: list[L]) -> None:
        self._records = {record.id: record for record in records}
        self.rows.show({name: self._row(record) for name, record in self._records.items()})
        self.set_class(not records, "empty")
        self._show_page()

    def on_option_list_option_highlighted(self) -> None:
        self._show_page()

    def _show_page(self) -> None:
        name = self.rows.chosen
        self._body.update(Text(self._if_empty, FAINT) if name is None else self._page(self._records[name]))
        if name != self._on_page:
            self._on_page = name
            if self._tails:
                self.scroller.anchor()
            else:
                self.scroller.scroll_home(animate=False)
