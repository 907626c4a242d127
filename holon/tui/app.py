"""The keys, and the two loops that keep the screen current."""

import asyncio
import signal
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from rich.theme import Theme as RichTheme
from textual import work
from textual.app import App, SuspendNotSupported
from textual.binding import Binding
from textual.theme import Theme
from textual.widgets import OptionList, Tabs

from holon.actions.drafts import Draft
from holon.actions.workspace import Undone
from holon.core.actors import Actor
from holon.core.errors import HolonError, explain
from holon.core.status import Question
from holon.home import templates
from holon.home.layout import DEFAULT_AGENT, Agent
from holon.tui import acting, commands, dialogs, following, pages, reading
from holon.tui.board import TABS, Board
from holon.tui.lanes import Lane
from holon.tui.text import ACCENT, BAD, FAINT, GOOD, NOTICE, row, safe
from holon.tui.widgets import Composer, Prompt
from holon.views import events
from holon.views.diffs import Diff
from holon.views.models import ModelInfo
from holon.views.status import AgentStatus
from holon.work.enclosures import Upload

CONVERSATION_SECONDS, OVERVIEW_SECONDS = 0.1, 0.5
DIFF_LINES = 2000  # laying out more would stall the screen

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
    "ctrl+n": "create_agent",
    "ctrl+t": "next_tab",
    "ctrl+r": "respond",
    "ctrl+f": "fold",
    "ctrl+o": "edit",
    "ctrl+x": "abort",
    "ctrl+s": "start_daemon",
    "ctrl+c": "quit",
    "pageup": "page(-1)",
    "pagedown": "page(1)",
    "up": "step(-1)",
    "down": "step(1)",
    "escape": "latest",
    **{f"f{number}": f"tab('{tab}')" for number, tab in enumerate(TABS, 2)},
}


class HolonApp(App[None]):
    TITLE = "holon"
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False  # Ctrl+C leaves, so what Textual selected could not be copied
    BINDINGS = [Binding(key, action, priority=True) for key, action in _ACTIONS.items()]

    def __init__(self, actor: Actor, agent: Agent) -> None:
        super().__init__()
        self.actor = actor
        self.agent = agent
        self.board = Board(Prompt(self._earlier_prompts))
        self.overview: reading.Overview | None = None
        # Apart, so that a reply streams in while a report or a change waits for a lock.
        self.writer, self._survey_lane, self._follow_lane = Lane(), Lane(), Lane()
        self._surveyor = reading.Surveyor()
        self._follower = following.Follower(agent)
        self._stale = asyncio.Event()
        # These are by agent.
        self._unsent: dict[str, str] = {}
        self._attached: defaultdict[str, list[Upload]] = defaultdict(list)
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
        for lane in (self.writer, self._survey_lane, self._follow_lane):
            lane.close()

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
                news = await self._follow_lane.do(follower.read)
                if follower is self._follower:
                    await self.board.conversation.show(news, follower.agent.name)
            except (HolonError, OSError) as error:
                complaint = self._complain(error, unless=complaint)
            # The whole of a streaming reply is laid out each time, so a long one is drawn less often.
            await asyncio.sleep(CONVERSATION_SECONDS * (1 + len(self.board.conversation.streaming) / 3000))

    @work
    async def _survey(self) -> None:
        complaint = ""
        while True:
            self._stale.clear()
            began = time.monotonic()
            try:
                await self._look()
                complaint = ""
            except (HolonError, OSError) as error:
                complaint = self._complain(error, unless=complaint)
            pause = max(OVERVIEW_SECONDS, min(4 * (time.monotonic() - began), 5))  # a large home is read less often
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stale.wait(), pause)

    async def _look(self) -> None:
        agent, tab = self.agent, self.board.tab
        overview = await self._survey_lane.do(partial(self._surveyor.overview, agent))
        if agent is not self.agent:
            return
        self.overview = overview
        names = [status.id for status in overview.agents]
        if agent.name not in (*names, DEFAULT_AGENT):
            self._tell(f"{agent.name} has been deleted.")
            self._switch(next(iter(names), DEFAULT_AGENT))
            return
        self.board.show(overview, self.status)
        if browser := self.board.browsers.get(tab):
            records = await self._survey_lane.do(partial(self._surveyor.listing, agent, tab, browser.rows.chosen))
            if agent is self.agent:
                browser.show(records)

    def _complain(self, error: HolonError | OSError, unless: str = "") -> str:
        if (text := explain(error)) != unless:
            self.clear_notifications()
            self.notify(safe(text), severity="error", timeout=12, markup=False)
        return text

    def _tell(self, text: str) -> None:
        self.notify(safe(text), timeout=3, markup=False)

    # Looking around

    def action_help(self) -> None:
        self.push_screen(dialogs.Help())

    def action_tab(self, tab: str) -> None:
        self.board.turn_to(tab)
        self._stale.set()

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
                page = await self._follow_lane.do(partial(following.earlier, agent, before))
            except (HolonError, OSError) as error:
                self._complain(error)
            else:
                if agent is self.agent and before == conversation.since:
                    await conversation.show_earlier(*page)

    def action_step(self, direction: int) -> None:
        self.board.browsers[self.board.tab].rows.step(direction)

    def action_fold(self) -> None:
        self.board.conversation.fold_all()

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        if event.option_list in (self.board.browsers["tasks"].rows, self.board.browsers["briefs"].rows):
            self._stale.set()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if event.option_list is self.board.agents and event.option_id:
            self._switch(event.option_id)

    @work
    async def action_choose_agent(self) -> None:
        agents = (self.overview and self.overview.agents) or [self.status]
        width = max(len(agent.id) for agent in agents)
        rows = {agent.id: pages.agent_choice(agent, width) for agent in agents}
        if name := await self.push_screen_wait(dialogs.Choose("Agents (Ctrl+N makes one)", rows, self.agent.name)):
            self._switch(name)

    def _switch(self, name: str) -> None:
        if name == self.agent.name:
            return
        self._unsent[self.agent.name] = self.board.composer.text
        self.board.composer.put(self._unsent.pop(name, ""))
        self.board.composer.entered.clear()
        self.board.conversation.clear()
        self.agent = Agent(self.agent.home, name)
        self._follower = following.Follower(self.agent)
        self._show_attached()
        for browser in self.board.browsers.values():
            browser.show([])
        if self.overview:  # at once, so that the screen never names one agent while a prompt goes to another
            self.board.show(self.overview._replace(no_engine="", setting=reading.Setting()), self.status)
        self._stale.set()

    # Acting

    async def _act(self, job: Callable[[], str]) -> bool:
        """Whether it was done."""
        try:
            if text := await self.writer.do(job):
                self._tell(text)
        except (HolonError, OSError) as error:
            self._complain(error)
            return False
        self._stale.set()
        return True

    def on_composer_sent(self, event: Composer.Sent) -> None:
        """Prompts and commands share one lane, so each finds done what was typed before it."""
        context = commands.Context(self.actor, self.agent, self._attached[self.agent.name], self.board.chosen_item)
        self._see_through(context, event.text, self.writer.do(partial(commands.enter, context, event.text)))
        if not event.text.startswith(("/diff", "/undo")):
            self.action_latest()

    @work
    async def _see_through(self, context: commands.Context, text: str, job: asyncio.Future[commands.Outcome]) -> None:
        try:
            outcome = await job
        except (HolonError, OSError) as error:
            self._complain(error)
            self._give_back(context.agent.name, text)
            return
        self._stale.set()
        self._show_attached()
        match outcome:
            case str() if outcome:
                self._tell(outcome)
            case commands.HelpWanted():
                self.action_help()
            case Diff():
                self.push_screen(dialogs.Reading(f"Changed in {outcome.about}", pages.diff_page(outcome, DIFF_LINES)))
            case Undone():
                if await self.push_screen_wait(dialogs.Confirm("Undo?", pages.planned_undo(outcome))):
                    await self._act(partial(acting.undo, self.actor, context.agent, outcome.undoes))
            case list():
                await self._choose_model(context, outcome)

    async def _choose_model(self, context: commands.Context, models: list[ModelInfo]) -> None:
        width = max((len(model.id) for model in models), default=0)
        rows = {model.id: pages.model_row(model, width) for model in models}
        present = self.overview.setting.engine if self.overview else None
        if not rows:
            self._complain(HolonError("No provider is set up; type `holon init` in a shell."))
        elif name := await self.push_screen_wait(dialogs.Choose("Models (or /model PROVIDER/MODEL)", rows, present)):
            await self._act(partial(commands.use_model, context, name))

    def _show_attached(self) -> None:
        self.board.show_attached([upload.name for upload in self._attached[self.agent.name]])

    async def _earlier_prompts(self) -> list[str]:
        try:
            texts = await self._follow_lane.do(partial(events.earlier_prompts, self.agent))
        except (HolonError, OSError):  # the conversation complains of a journal that cannot be read
            return []
        return [commands.as_typed(safe(text)) for text in texts]

    def _give_back(self, name: str, text: str) -> None:
        """What could not be sent is not lost."""
        if name == self.agent.name:
            self.board.composer.insert(text, (0, 0))
        else:
            self._unsent[name] = text + self._unsent.get(name, "")

    @work
    async def action_respond(self) -> None:
        agents = sorted(self.overview.agents if self.overview else [], key=lambda agent: agent is not self.status)
        waits = {f"{agent.id}/{each.id}": each for agent in agents for each in agent.waiting_on_you}
        names = {key: key.partition("/")[0] for key in waits}
        width = max(map(len, names.values()), default=0)
        rows = {key: row(pages.name_column(names[key], width), pages.waiting_row(waits[key])) for key in waits}
        if not waits:
            self._tell("Nothing waits on you.")
        elif key := await self._one_of(dialogs.Choose("Waiting on you", rows), list(rows)):
            self._switch(names[key])
            await self._respond(self.agent, waits[key])

    async def _one_of(self, dialog: dialogs.Choose, keys: list[str]) -> str | None:
        return keys[0] if len(keys) == 1 else await self.push_screen_wait(dialog)

    async def _respond(self, agent: Agent, waiting: Question) -> None:
        name, text = waiting.id, waiting.text
        title = f"{agent.name} · {name}"
        if waiting.kind == "approval":
            if verdict := await self.push_screen_wait(dialogs.Approval(title, text)):
                await self._act(partial(acting.settle, self.actor, agent, name, *verdict))
        elif waiting.kind == "question":
            answer = await self.push_screen_wait(dialogs.Answer(title, text))
            if answer and not await self._act(partial(acting.answer, self.actor, agent, name, answer)):
                self._give_back(agent.name, answer)
        elif await self.push_screen_wait(dialogs.Confirm(title, f"{text}\n\nOpen the WorkItem in your editor?")):
            await self._edit(name, is_timer=False)

    @work
    async def action_abort(self) -> None:
        agent = self.agent
        text = "The command that it is waiting for ends too, and so does any wait that belongs to no WorkItem."
        if await self.push_screen_wait(dialogs.Confirm(f"Abort {agent.name}'s turn?", text)):
            await self._act(partial(acting.abort, self.actor, agent))

    @work
    async def action_create_agent(self) -> None:
        home, given = self.agent.home, None
        try:
            known = list(await self._follow_lane.do(partial(templates.available, home)))
        except (HolonError, OSError) as error:
            self._complain(error)
            return
        while given := await self.push_screen_wait(dialogs.NewAgent(known, given)):
            if await self._act(partial(acting.create, self.actor, home, *given)):
                self._switch(given[0])
                return

    @work
    async def action_start_daemon(self) -> None:
        if self.overview and self.overview.driver:
            self._tell(f"The agents are woken by {self.overview.driver}.")
        else:
            await self._act(partial(acting.start_daemon, self.agent.home))

    @work
    async def action_edit(self) -> None:
        tab, item = self.board.tab, pages.current_item(self.status)
        name = self.board.browsers[tab].rows.chosen if tab in ("work", "timers", "briefs") else item and item.id
        if name:
            await self._edit(str(name), is_timer=tab == "timers")
        else:
            self._tell("There is nothing here to edit.")

    async def _edit(self, name: str, *, is_timer: bool) -> None:
        try:
            draft = await self.writer.do(partial(acting.draft, self.actor, self.agent, name, is_timer=is_timer))
            while problems := await self._edit_once(draft):
                if not await self.push_screen_wait(dialogs.Confirm("Edit it again?", problems)):
                    raise draft.given_up()
        except (HolonError, OSError) as error:
            self._complain(error)
        else:
            await self._act(partial(acting.save, draft))

    async def _edit_once(self, draft: Draft) -> str:
        """What keeps the draft from being saved, if anything."""
        try:
            with self.suspend():
                status = acting.run_editor(draft)
        except SuspendNotSupported:
            await self.writer.do(draft.discard)
            raise HolonError("this terminal cannot be lent to an editor; use `holon work-item edit`") from None
        return await self.writer.do(partial(draft.problems_after, status))
