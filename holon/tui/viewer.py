"""The half of the TUI that only looks: two loops that keep the screen current, and the keys for moving around."""

import asyncio
import signal
import time
from collections import defaultdict
from contextlib import suppress
from functools import partial

from rich.theme import Theme as RichTheme
from textual import work
from textual.app import App
from textual.binding import Binding
from textual.theme import Theme
from textual.widgets import OptionList, Tabs

from holon.core.errors import HolonError, explain
from holon.home.layout import DEFAULT_AGENT, Agent
from holon.tui import commands, dialogs, following, pages, reading
from holon.tui.board import TABS, Board
from holon.tui.lanes import Lane
from holon.tui.text import ACCENT, BAD, FAINT, GOOD, NOTICE, safe
from holon.tui.widgets import Prompt
from holon.views import events
from holon.views.status import AgentStatus
from holon.work.enclosures import Upload

CONVERSATION_SECONDS, OVERVIEW_SECONDS = 0.1, 0.5

_THEME = Theme(
    "holon",
    primary=ACCENT,
    accent=ACCENT,
    success=GOOD,
    warning=NOTICE,
    error=BAD,
    foreground="#c8d0f0",
    # Nearly grey, since a terminal with 256 colours turns bluer ones into navy and teal.
    background="#1a1b20",
    surface="#24252c",
    panel="#31333d",
)
_MARKDOWN = {"code": "#7dcfff", "item.bullet": FAINT, "item.number": FAINT, "block_quote": FAINT, "link_url": ACCENT}
_ACTIONS = {
    "f1": "help",
    "ctrl+g": "choose_agent",
    "ctrl+t": "next_tab",
    "ctrl+f": "fold",
    "ctrl+c": "quit",
    "pageup": "page(-1)",
    "pagedown": "page(1)",
    "up": "step(-1)",
    "down": "step(1)",
    "escape": "latest",
    **{f"f{number}": f"tab('{tab}')" for number, tab in enumerate(TABS, 2)},
}


class Viewer(App[None]):
    TITLE = "holon"
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False  # Ctrl+C leaves, so what Textual selected could not be copied
    BINDINGS = [Binding(key, action, priority=True) for key, action in _ACTIONS.items()]

    def __init__(self, agent: Agent) -> None:
        super().__init__()
        self.agent = agent
        self.board = Board(Prompt(self._earlier_prompts))
        self.overview: reading.Overview | None = None
        # Apart, so that a reply streams in while a report waits for a lock.
        self._survey_lane, self.follow_lane = Lane(), Lane()
        self._surveyor = reading.Surveyor()
        self._follower = following.Follower(agent)
        self.stale = asyncio.Event()  # set to have the overview read again at once
        # These are by agent.
        self._unsent: dict[str, str] = {}
        self.attached: defaultdict[str, list[Upload]] = defaultdict(list)
        self.register_theme(_THEME)
        self.theme = _THEME.name
        self.animation_level = "none"
        self.console.push_theme(RichTheme({f"markdown.{name}": style for name, style in _MARKDOWN.items()}))

    def get_default_screen(self) -> Board:
        return self.board

    def on_ready(self) -> None:
        leave = partial(self.exit, return_code=128 + signal.SIGTERM)  # Textual would die with the terminal still raw
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, leave)
        self._follow()
        self._survey()

    def on_unmount(self) -> None:
        self._survey_lane.close()
        self.follow_lane.close()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """While a dialog is open, the keys are its own. In the chat, the arrows are the prompt's."""
        if action == "step" and self.board.tab == "chat":
            return False
        return self.screen is self.board or action in ("quit", "focus_next", "focus_previous")

    @property
    def status(self) -> AgentStatus:
        agents = self.overview.agents if self.overview else []
        found = (agent for agent in agents if agent.id == self.agent.name)
        return next(found, AgentStatus(id=self.agent.name, state="idle", path=self.agent.path))

    # Reading

    @work
    async def _follow(self) -> None:
        complaint = ""
        while True:
            follower = self._follower
            try:
                news = await self.follow_lane.do(follower.read)
                if follower is self._follower:
                    await self.board.conversation.show(news, follower.agent.name)
            except (HolonError, OSError) as error:
                complaint = self.complain(error, unless=complaint)
            # The whole of a streaming reply is laid out each time, so a long one is drawn less often.
            await asyncio.sleep(CONVERSATION_SECONDS * (1 + len(self.board.conversation.streaming) / 3000))

    @work
    async def _survey(self) -> None:
        complaint = ""
        while True:
            self.stale.clear()
            began = time.monotonic()
            try:
                await self._look()
                complaint = ""
            except (HolonError, OSError) as error:
                complaint = self.complain(error, unless=complaint)
            pause = max(OVERVIEW_SECONDS, min(4 * (time.monotonic() - began), 5))  # a large home is read less often
            with suppress(TimeoutError):
                await asyncio.wait_for(self.stale.wait(), pause)

    async def _look(self) -> None:
        agent, tab = self.agent, self.board.tab
        overview = await self._survey_lane.do(partial(self._surveyor.overview, agent))
        if agent is not self.agent:
            return
        self.overview = overview
        names = [status.id for status in overview.agents]
        if agent.name not in (*names, DEFAULT_AGENT):
            self.tell(f"{agent.name} has been deleted.")
            self.switch_to(next(iter(names), DEFAULT_AGENT))
            return
        self.board.show(overview, self.status)
        if browser := self.board.browsers.get(tab):
            records = await self._survey_lane.do(partial(self._surveyor.listing, agent, tab, browser.rows.chosen))
            if agent is self.agent:
                browser.show(records)

    def complain(self, error: HolonError | OSError, unless: str = "") -> str:
        if (text := explain(error)) != unless:
            self.clear_notifications()
            self.notify(safe(text), severity="error", timeout=12, markup=False)
        return text

    def tell(self, text: str) -> None:
        self.notify(safe(text), timeout=3, markup=False)

    # Looking around

    def action_help(self) -> None:
        self.push_screen(dialogs.Help())

    def action_tab(self, tab: str) -> None:
        self.board.turn_to(tab)
        self.stale.set()

    def action_latest(self) -> None:
        self.action_tab("chat")
        self.board.conversation.anchor()

    def action_next_tab(self) -> None:
        self.action_tab(TABS[(TABS.index(self.board.tab) + 1) % len(TABS)])

    def on_tabs_tab_activated(self, event: Tabs.TabActivated) -> None:
        if event.tabs.active != self.board.tab:
            self.action_tab(event.tabs.active)

    def action_page(self, direction: int) -> None:
        scroller = self.board.scroller
        if scroller is self.board.conversation and direction < 0 and scroller.scroll_y <= 0:
            self._page_in()
        else:
            scroller.scroll_relative(y=direction * (scroller.size.height - 1), animate=False, immediate=True)
            if scroller.is_anchored and scroller.is_vertical_scroll_end:
                scroller.anchor()  # any scroll lets go of the end, even one that cannot move

    @work
    async def _page_in(self) -> None:
        agent, conversation = self.agent, self.board.conversation
        if before := conversation.since:
            try:
                page = await self.follow_lane.do(partial(following.earlier, agent, before))
            except (HolonError, OSError) as error:
                self.complain(error)
            else:
                if agent is self.agent and before == conversation.since:
                    await conversation.show_earlier(*page)

    def action_step(self, direction: int) -> None:
        self.board.browsers[self.board.tab].rows.step(direction)

    def action_fold(self) -> None:
        self.board.conversation.fold_all()

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        if event.option_list in (self.board.browsers["tasks"].rows, self.board.browsers["briefs"].rows):
            self.stale.set()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if event.option_list is self.board.agents and event.option_id:
            self.switch_to(event.option_id)

    @work
    async def action_choose_agent(self) -> None:
        agents = (self.overview and self.overview.agents) or [self.status]
        width = max(len(agent.id) for agent in agents)
        rows = {agent.id: pages.agent_choice(agent, width) for agent in agents}
        if name := await self.push_screen_wait(dialogs.Choose("Agents (Ctrl+N makes one)", rows, self.agent.name)):
            self.switch_to(name)

    def switch_to(self, name: str) -> None:
        if name == self.agent.name:
            return
        self._unsent[self.agent.name] = self.board.composer.text
        self.board.composer.put(self._unsent.pop(name, ""))
        self.board.composer.entered.clear()
        self.board.conversation.clear()
        self.agent = Agent(self.agent.home, name)
        self._follower = following.Follower(self.agent)
        self.show_attached()
        for browser in self.board.browsers.values():
            browser.show([])
        if self.overview:  # at once, so that the screen never names one agent while a prompt goes to another
            self.board.show(self.overview._replace(no_engine="", setting=reading.Setting()), self.status)
        self.stale.set()

    # The prompt

    def show_attached(self) -> None:
        self.board.show_attached([upload.name for upload in self.attached[self.agent.name]])

    async def _earlier_prompts(self) -> list[str]:
        try:
            texts = await self.follow_lane.do(partial(events.earlier_prompts, self.agent))
        except (HolonError, OSError):  # the conversation complains of a journal that cannot be read
            return []
        return [commands.as_typed(safe(text)) for text in texts]

    def give_back(self, name: str, text: str) -> None:
        """What could not be sent is not lost."""
        if name == self.agent.name:
            self.board.composer.insert(text, (0, 0))
        else:
            self._unsent[name] = text + self._unsent.get(name, "")
