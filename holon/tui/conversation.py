"""The conversation: the journal's end, which grows, and earlier pages when they are asked for."""

from rich.rule import Rule
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.widget import Widget
from textual.widgets import Static

from holon.tui.blocks import Fold, Narrator
from holon.tui.following import News
from holon.tui.text import FAINT, NOTICE, Prose, plain
from holon.views.events import Event

MOST_BLOCKS = 300


class Conversation(VerticalScroll, can_focus=False):
    def __init__(self) -> None:
        super().__init__()
        self.since = 0  # the newest event that is too old to be shown
        self.streaming = ""
        self._unfolded = False
        self._left_at: int | None = None
        self._narrator = Narrator()
        self._shown: list[tuple[int, Widget]] = []  # each block, after its event's id
        self._hint = Static(classes="hint")
        self._stream = Static(classes="reply")

    def compose(self) -> ComposeResult:
        yield self._hint
        yield self._stream

    def clear(self) -> None:
        self.remove_children(block for _, block in self._shown)
        self.since, self._shown, self._narrator = 0, [], Narrator()
        self._hint.display = self._stream.display = False
        self.anchor()

    async def show(self, news: News, agent: str) -> None:
        if news.opening:
            self.clear()
            self.since, self._left_at = news.opening
        self._stream.display = bool(news.streaming)
        if news.streaming != self.streaming:
            self.streaming = news.streaming
            self._stream.update(Prose(news.streaming))
        if news.events or news.opening:
            made = self._make(news.events, self._narrator, self.since if news.opening else None)
            self._shown += made
            mounted = self.mount_all([block for _, block in made], before=self._stream)
            if self.is_vertical_scroll_end and (surplus := self._shown[:-MOST_BLOCKS]):  # never under a reader's eyes
                self.since, self._shown = surplus[-1][0], self._shown[-MOST_BLOCKS:]
                self.remove_children(block for _, block in surplus)
            self._hint.display = bool(self.since or not self._shown)
            welcome = f"Tell {agent} what to do. It goes on when you leave."
            self._hint.update(plain("PgUp shows what came before." if self.since else welcome, FAINT))
            await mounted

    async def show_earlier(self, events: list[Event], since: int) -> None:
        made = self._make(events, Narrator(), since)
        self.since, self._shown = since, made + self._shown
        below = self.max_scroll_y - self.scroll_y + self.size.height - 2
        self._hint.display = bool(since)
        await self.mount_all([block for _, block in made], after=self._hint)
        self.call_after_refresh(lambda: self.scroll_to(y=self.max_scroll_y - below, animate=False))

    def fold_all(self) -> None:
        self._unfolded = not self._unfolded
        for fold in self.query(Fold):
            fold.show(self._unfolded)

    def _make(self, events: list[Event], narrator: Narrator, since: int | None) -> list[tuple[int, Widget]]:
        """On the page that holds the last visit's end, a rule sets off what has come since."""
        made = [(event.id, block) for event in events for block in narrator.blocks(event)]
        for _, block in made:
            if self._unfolded and isinstance(block, Fold):
                block.show(True)
        if since is not None and self._left_at is not None and since <= self._left_at:
            left_at, self._left_at = self._left_at, None
            if missed := [index for index, (event, _) in enumerate(made) if event > left_at]:
                rule = Static(Rule(Text("while you were away", NOTICE), style=FAINT), classes="away")
                made.insert(missed[0], (made[missed[0]][0], rule))
        return made
