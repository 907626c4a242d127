"""Questions put to the operator. Each opens only on a key of theirs, and Escape gives None."""

from abc import abstractmethod
from typing import TypeVar

from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList, Select, Static

from holon.home.templates import DEFAULT_TEMPLATE
from holon.tui.commands import COMMANDS
from holon.tui.text import ACCENT, BAD, FAINT, NOTICE, Prose, line, lines, plain, spelled
from holon.tui.widgets import Composer, Rows

T = TypeVar("T")

KEYS = {
    "Enter": "Send the prompt",
    "Ctrl+J": "Start a new line in it",
    "Ctrl+R": "Respond to what waits on you: answer, approve or deny",
    "Ctrl+G": "Go to another agent",
    "Ctrl+N": "Create an agent",
    "Ctrl+T": "Show the next tab; F2 to F6 go straight to one",
    "Up Down": "Recall earlier prompts, or choose from a tab's list",
    "PgUp PgDn": "Scroll",
    "Escape": "Go back to the chat and its end",
    "Ctrl+F": "Unfold or fold all tool calls",
    "Shift+Tab": "Step back through tool calls; Enter unfolds one",
    "Ctrl+O": "Open the WorkItem or timer in $EDITOR",
    "Ctrl+X": "Abort the turn",
    "Ctrl+S": "Start the daemon, when nothing is running",
    "Ctrl+C": "Leave; the agents go on",
}


class Dialog(ModalScreen[T | None]):
    BINDINGS = [
        Binding("escape", "dismiss", "Close"),
        Binding("tab", "app.focus_next", priority=True),  # else letters typed just after it reach the old field
        Binding("pageup", "page(-1)", "Scroll", priority=True),
        Binding("pagedown", "page(1)", "Scroll", priority=True),
    ]

    def __init__(self, title: str, keys: str) -> None:
        super().__init__()
        self._heading, self._keys = title, keys

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as box:
            box.border_title, box.border_subtitle = line(self._heading), line(self._keys)
            yield from self.body()

    @abstractmethod
    def body(self) -> ComposeResult: ...

    def action_page(self, direction: int) -> None:
        for scroller in self.query(VerticalScroll):
            scroller.scroll_relative(y=direction * (scroller.size.height - 1), animate=False, immediate=True)

    def conclude(self, result: T) -> None:
        if self.is_active:  # a key that repeats must not close the screen beneath
            self.dismiss(result)


class Help(Dialog[None]):
    BINDINGS = [Binding("f1", "dismiss", "Close")]

    def __init__(self) -> None:
        super().__init__("Commands and keys", "PgDn scrolls · Esc closes")

    def body(self) -> ComposeResult:
        table = Table.grid(padding=(0, 2))
        commands = {f"/{name} {command.argument}": command.purpose for name, command in COMMANDS.items()}
        for key, purpose in (commands | {"": ""} | KEYS).items():
            table.add_row(Text(key, f"bold {ACCENT}"), Text(purpose))
        yield VerticalScroll(Static(table))


class Reading(Dialog[None]):
    """A long text, as wide as the screen."""

    def __init__(self, title: str, text: Text) -> None:
        super().__init__(title, "PgUp PgDn scroll · Esc closes")
        self._text = text

    def body(self) -> ComposeResult:
        yield VerticalScroll(Static(self._text))


class Choose(Dialog[str]):
    def __init__(self, title: str, rows: dict[str, Text], first: str | None = None) -> None:
        super().__init__(title, "Enter chooses · Esc closes")
        self._rows, self._first = rows, first

    def body(self) -> ComposeResult:
        yield Rows()

    def on_mount(self) -> None:
        self.query_one(Rows).show(self._rows, self._first)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.conclude(event.option_id or "")


class Confirm(Dialog[bool]):
    BINDINGS = [Binding("y", "agree", "Yes"), Binding("n", "dismiss", "No")]

    def __init__(self, title: str, text: str) -> None:
        super().__init__(title, "y yes · n no")
        self._text = text

    def body(self) -> ComposeResult:
        yield VerticalScroll(Static(plain(self._text)))

    def action_agree(self) -> None:
        self.conclude(True)


class Answer(Dialog[str]):
    def __init__(self, title: str, question: str) -> None:
        super().__init__(title, "Enter answers · Ctrl+J new line · Esc later")
        self._question = question

    def body(self) -> ComposeResult:
        yield VerticalScroll(Static(Prose(self._question)), can_focus=False)
        yield Composer("Your answer")

    def on_composer_sent(self, event: Composer.Sent) -> None:
        event.stop()
        self.conclude(event.text)


class Approval(Dialog[tuple[bool, str]]):
    """Gives whether the command may run, and why not. It takes a typed word, so that no stray key approves."""

    def __init__(self, title: str, request: str) -> None:
        super().__init__(title, "Enter confirms · Esc later")
        question, _, command = spelled(request).partition("\n")
        self._request = VerticalScroll(Static(lines(Text(question), Text(command, f"bold {NOTICE}"))), can_focus=False)
        self._advice = Static(Text("Type yes to run it once, or no and a reason to deny it.", FAINT), classes="label")

    def body(self) -> ComposeResult:
        yield self._request
        yield self._advice
        yield Input()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        word, _, reason = event.value.strip().partition(" ")
        if word.lower().rstrip(",.:") == "no":
            self.conclude((False, reason.strip()))
        elif event.value.strip().lower() != "yes":
            self._advice.update(Text("Type yes alone to run it, or no and a reason to deny it.", BAD))
        elif self._request.scroll_y < self._request.max_scroll_y:  # blank lines could push its worst part out of sight
            self._advice.update(Text("The command goes on. Read to its end with PgDn first.", BAD))
        else:
            self.conclude((True, ""))


class NewAgent(Dialog[tuple[str, str, str]]):
    """Gives a name, a template and a workspace."""

    def __init__(self, templates: list[str], given: tuple[str, str, str] | None) -> None:
        super().__init__("New agent", "Tab next · Enter creates · Esc closes")
        name, template, workspace = given or ("", DEFAULT_TEMPLATE, "")
        self._agent = Input(name)
        self._template = Select([(line(each), each) for each in templates], value=template, allow_blank=False)
        self._workspace = Input(workspace, placeholder="a folder of its own")

    def body(self) -> ComposeResult:
        for label, field in {"Name": self._agent, "Template": self._template, "Workspace": self._workspace}.items():
            yield Static(Text(label, FAINT))
            yield field

    def on_input_submitted(self) -> None:
        self.conclude((self._agent.value.strip(), str(self._template.value), self._workspace.value.strip()))
