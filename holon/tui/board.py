"""The main screen's layout, and how an overview is laid on it."""

from typing import Any

from rich.console import Group
from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.screen import Screen
from textual.widgets import ContentSwitcher, Static, Tab, Tabs

from holon.tui import pages
from holon.tui.commands import COMMANDS, matching
from holon.tui.conversation import Conversation
from holon.tui.reading import Overview
from holon.tui.text import ACCENT, BAD, FAINT, GOOD, NOTICE, line, lines, row, when
from holon.tui.widgets import Browser, Prompt, Rows
from holon.views import fleet
from holon.views.items import ItemInfo
from holon.views.status import AgentStatus

MOST_FAILURES = 3
TABS = ("chat", "work", "tasks", "timers", "briefs")
SHORTEST_PATH = 24
_KEYS = ("F1 Keys", "^G Agents", "^T Tab", "^R Respond", "^F Unfold", "^O Edit", "^X Abort", "^C Leave")


class Board(Screen[None]):
    AUTO_FOCUS = "Composer"
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (100, "medium"), (130, "wide")]

    def __init__(self, prompt: Prompt) -> None:
        super().__init__()
        self.tab = "chat"
        self.agents = Rows("agents")
        self.conversation = Conversation()
        self.composer = prompt
        self.browsers: dict[str, Browser[Any]] = {
            "work": Browser(pages.item_row, pages.item_page, "No WorkItems yet.", tails=False),
            "tasks": Browser(pages.task_row, pages.task_page, "No tasks yet.", tails=True),
            "timers": Browser(pages.timer_row, pages.timer_page, "No timers yet.", tails=False),
            "briefs": Browser(pages.brief_row, pages.brief_page, "No briefs yet.", tails=False),
        }
        self._labels = {name: Tab(name.title(), id=name) for name in TABS}
        self.tabs = Tabs(*self._labels.values())
        self.tabs.can_focus = self.agents.can_focus = False
        self._parts = {
            name: Static(id=name) for name in ("headline", "driver", "glance", "item", "notices", "commands")
        }
        self._parts["commands"].add_class("blank")
        self._notices: list[Text] | None = None
        self._pages = ContentSwitcher(initial="chat-page")

    def compose(self) -> ComposeResult:
        yield self._parts["headline"]
        with Horizontal():
            yield self.agents
            with Vertical():
                with Horizontal(id="bar"):
                    yield self.tabs
                    yield self._parts["driver"]
                with self._pages:
                    with Horizontal(id="chat-page"):
                        yield self.conversation
                        yield VerticalScroll(self._parts["glance"], id="side", can_focus=False)
                    for name, browser in self.browsers.items():
                        yield Vertical(browser, id=f"{name}-page")
                yield self._parts["item"]
                yield self._parts["notices"]
                yield self._parts["commands"]
                yield self.composer
        yield Static(_key_line(), id="keys")

    @property
    def scroller(self) -> VerticalScroll:
        return self.conversation if self.tab == "chat" else self.browsers[self.tab].scroller

    def on_key(self, event: events.Key) -> None:
        """Letters typed while a tool call has the keyboard are meant for the prompt."""
        if event.is_printable and event.character:
            event.stop()
            self.set_focus(self.composer)
            self.composer.insert(event.character)

    def on_text_area_changed(self) -> None:
        found = {f"/{name} {COMMANDS[name].argument}": COMMANDS[name].purpose for name in matching(self.composer.text)}
        self._put(
            "commands", lines(*(row((f"{usage:<16}", ACCENT), (purpose, FAINT)) for usage, purpose in found.items()))
        )

    @property
    def chosen_item(self) -> str | None:
        return self.browsers[self.tab].rows.chosen if self.tab in ("work", "briefs") else None

    def show_attached(self, names: list[str]) -> None:
        self.composer.border_title = line(f"with {', '.join(names)}") if names else None

    def turn_to(self, tab: str) -> None:
        self.tab = self.tabs.active = tab
        self._pages.current = f"{tab}-page"
        self.set_focus(self.composer)

    def show(self, overview: Overview, status: AgentStatus) -> None:
        name, item = status.id, pages.current_item(status)
        self.agents.show({agent.id: pages.agent_row(agent) for agent in overview.agents or [status]}, name)
        self._put("headline", pages.headline(status))
        self._put("driver", line(overview.driver, GOOD) if overview.driver else Text("no driver", NOTICE))
        self._put("item", _progress(item, status.detail) if item and self.tab == "chat" else Text())
        if (notices := _notices(overview, status)) != self._notices:
            self._notices = notices
            self._parts["notices"].set_class(not notices, "blank").update(Group(*notices))
        if self.has_class("wide"):
            self._parts["glance"].update(pages.glance(status))
        counts = {"work": len(status.work_items), "tasks": len(status.tasks), "timers": len(status.timers)}
        for tab, count in counts.items():
            label = f"{tab.title()} {count}" if count else tab.title()
            if self._labels[tab].label_text != label:
                self._labels[tab].label = label
        questions = [waiting for waiting in status.waiting_on_you if waiting.kind == "question"]
        verb = "Answer" if len(questions) == 1 else "Message"
        self.composer.placeholder = f"{verb} {name} · Enter sends · Ctrl+J new line · / commands"
        self.composer.border_subtitle = _setting_line(overview, status, self.composer.size.width)

    def _put(self, name: str, text: Text) -> None:
        part = self._parts[name]
        part.set_class(not text, "blank")
        if part.content != text:
            part.update(text)


def _key_line() -> Text:
    """Textual's Footer would change its order whenever the focus moves."""
    return Text("  ").join(Text.assemble((key, f"bold {ACCENT}"), " ", word) for key, word in map(str.split, _KEYS))


def _setting_line(overview: Overview, status: AgentStatus, width: int) -> Text:
    """Where there is too little room, the engine gives way first, and then the start of the path."""
    everyone, (workspace, engine) = overview.spent_today, overview.setting
    own, whole = f"{status.cost_today:.2f}", f"{everyone.cost:.2f}"
    if not everyone.cost:
        own, whole = f"{status.tokens_today:,} tokens", f"{everyone.tokens:,}"
    today = f"today {own}" + (f" (all agents {whole})" if everyone.tokens != status.tokens_today else "")
    room = max(width - len(today) - len(" ·  ·  "), SHORTEST_PATH)
    if len(workspace) + len(engine) > room:
        engine = engine.rpartition("/")[2] if room - len(engine.rpartition("/")[2]) >= SHORTEST_PATH else ""
    if len(workspace) > (room := room - len(engine)):
        workspace = "…" + workspace[1 - room :]
    return line(" · ".join(filter(None, [workspace, engine, today])))


def _progress(item: ItemInfo, in_headline: str) -> Text:
    step = next((step.text for step in item.file.todo_list if step.state == "in_progress"), "")
    untold = item.file.wait and item.readiness == "waiting" and item.reason not in in_headline
    now = f"waits for {item.reason}" if untold else step
    return row(pages.item_row(item), "  ", line(now, FAINT))


def _notices(overview: Overview, status: AgentStatus) -> list[Text]:
    found = []
    if waiting := status.waiting_on_you:
        more = f"(1 of {len(waiting)}) " if len(waiting) > 1 else ""
        found.append(row((f"◆ Ctrl+R {more}", f"bold {NOTICE}"), pages.waiting_row(waiting[0])))
    if others := [agent.id for agent in overview.agents if agent.waiting_on_you and agent is not status]:
        found.append(row(("◆ Ctrl+R ", f"bold {NOTICE}"), line(f"Waiting on you: {', '.join(others)}")))
    held = status.detail if status.state in pages.HELD else ""
    if trouble := held or overview.no_engine:
        found.append(line(f"✗ {trouble}", BAD))
    found += _failures(overview, status, but_for=trouble)
    if not overview.driver:
        found.append(Text("Nothing is running to wake the agents. Ctrl+S starts the daemon.", NOTICE))
    return found


def _failures(overview: Overview, status: AgentStatus, but_for: str) -> list[Text]:
    """This agent's first, then the others'."""
    agents = [status, *(agent for agent in overview.agents if agent.id != status.id)]
    troubles = [pair for pair in fleet.troubles_of(agents) if pair[1].text != but_for]
    troubles.sort(key=lambda pair: pair[0] != status.id)
    found = []
    for agent, notice in troubles[:MOST_FAILURES]:
        sign, colour = ("✗", BAD) if notice.kind == "failure" else ("!", NOTICE)
        owner = "" if agent == status.id else f"{agent}: "
        found.append(line(f"{sign} {when(notice.since)} · {owner}{notice.text}", colour))
    if more := troubles[MOST_FAILURES:]:
        dismissal = ", and `holon ack` dismisses them" if all(notice.dismissible for _, notice in troubles) else ""
        found.append(line(f"  and {len(more)} more; `holon status` shows all{dismissal}", FAINT))
    return found
