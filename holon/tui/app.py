"""The half of the TUI that changes things: what is typed, and the keys that lead through dialogs to an action."""

import asyncio
from collections.abc import Callable
from functools import partial

from textual import work
from textual.app import SuspendNotSupported
from textual.binding import Binding

from holon.actions.drafts import Draft
from holon.actions.workspace import Undone
from holon.core.actors import Actor
from holon.core.errors import HolonError
from holon.core.status import Question
from holon.home import templates
from holon.home.layout import Agent
from holon.tui import acting, commands, dialogs, pages
from holon.tui.lanes import Lane
from holon.tui.text import row
from holon.tui.viewer import Viewer
from holon.tui.widgets import Composer
from holon.views.diffs import Diff
from holon.views.models import ModelInfo

DIFF_LINES = 2000  # laying out more would stall the screen

_ACTIONS = {
    "ctrl+n": "create_agent",
    "ctrl+r": "respond",
    "ctrl+o": "edit",
    "ctrl+x": "abort",
    "ctrl+s": "start_daemon",
}


class HolonApp(Viewer):
    """Textual adds these bindings and handlers to the Viewer's; they replace none."""

    BINDINGS = [Binding(key, action, priority=True) for key, action in _ACTIONS.items()]

    def __init__(self, actor: Actor, agent: Agent) -> None:
        super().__init__(agent)
        self.actor = actor
        self.writer = Lane()  # of its own, so that the screen stays current while a change waits for a lock

    def on_unmount(self) -> None:
        self.writer.close()

    async def _act(self, job: Callable[[], str]) -> bool:
        """Whether it was done."""
        try:
            if text := await self.writer.do(job):
                self.tell(text)
        except (HolonError, OSError) as error:
            self.complain(error)
            return False
        self.stale.set()
        return True

    def on_composer_sent(self, event: Composer.Sent) -> None:
        """Prompts and commands share one lane, so each finds done what was typed before it."""
        context = commands.Context(self.actor, self.agent, self.attached[self.agent.name], self.board.chosen_item)
        self._see_through(context, event.text, self.writer.do(partial(commands.enter, context, event.text)))
        if not event.text.startswith(("/diff", "/undo")):
            self.action_latest()

    @work
    async def _see_through(self, context: commands.Context, text: str, job: asyncio.Future[commands.Outcome]) -> None:
        try:
            outcome = await job
        except (HolonError, OSError) as error:
            self.complain(error)
            self.give_back(context.agent.name, text)
            return
        self.stale.set()
        self.show_attached()
        match outcome:
            case str() if outcome:
                self.tell(outcome)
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
            self.complain(HolonError("No provider is set up; type `holon init` in a shell."))
        elif name := await self.push_screen_wait(dialogs.Choose("Models (or /model PROVIDER/MODEL)", rows, present)):
            await self._act(partial(commands.use_model, context, name))

    @work
    async def action_respond(self) -> None:
        agents = sorted(self.overview.agents if self.overview else [], key=lambda agent: agent is not self.status)
        waits = {f"{agent.id}/{each.id}": each for agent in agents for each in agent.waiting_on_you}
        names = {key: key.partition("/")[0] for key in waits}
        width = max(map(len, names.values()), default=0)
        rows = {key: row(pages.name_column(names[key], width), pages.waiting_row(waits[key])) for key in waits}
        if not waits:
            self.tell("Nothing waits on you.")
        elif key := await self._one_of(dialogs.Choose("Waiting on you", rows), list(rows)):
            self.switch_to(names[key])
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
                self.give_back(agent.name, answer)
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
            known = list(await self.follow_lane.do(partial(templates.available, home)))
        except (HolonError, OSError) as error:
            self.complain(error)
            return
        while given := await self.push_screen_wait(dialogs.NewAgent(known, given)):
            if await self._act(partial(acting.create, self.actor, home, *given)):
                self.switch_to(given[0])
                return

    @work
    async def action_start_daemon(self) -> None:
        if self.overview and self.overview.driver:
            self.tell(f"The agents are woken by {self.overview.driver}.")
        else:
            await self._act(partial(acting.start_daemon, self.agent.home))

    @work
    async def action_edit(self) -> None:
        tab, item = self.board.tab, pages.current_item(self.status)
        name = self.board.browsers[tab].rows.chosen if tab in ("work", "timers", "briefs") else item and item.id
        if name:
            await self._edit(str(name), is_timer=tab == "timers")
        else:
            self.tell("There is nothing here to edit.")

    async def _edit(self, name: str, *, is_timer: bool) -> None:
        try:
            draft = await self.writer.do(partial(acting.draft, self.actor, self.agent, name, is_timer=is_timer))
            while problems := await self._edit_once(draft):
                if not await self.push_screen_wait(dialogs.Confirm("Edit it again?", problems)):
                    raise draft.given_up()
        except (HolonError, OSError) as error:
            self.complain(error)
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
