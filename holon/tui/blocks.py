"""What each of the journal's events looks like in the conversation."""

import json
from collections.abc import Iterator

from rich.console import Group
from rich.padding import Padding
from rich.text import Text
from textual.binding import Binding
from textual.widget import Widget
from textual.widgets import Static

from holon.core.briefs import verified_in
from holon.core.records import Values
from holon.tui.pages import proof
from holon.tui.text import ACCENT, BAD, FAINT, GOOD, NOTICE, Prose, line, lines, plain, row, spelled, time_of
from holon.views.events import Event

_TELLING_ARGUMENTS = ("cmd", "path", "objective", "reason", "summary", "query", "url", "initial_message", "task_id")
_COLOURS = {
    **dict.fromkeys(("question", "fallback", "remembered", "warning"), NOTICE),
    **dict.fromkeys(("parked", "declined", "problem", "hook"), BAD),
}


class Fold(Static, can_focus=True):
    """A tool call with its result, or a message that the operator did not write: one line until it is opened."""

    BINDINGS = [Binding("enter", "fold")]
    FOCUS_ON_CLICK = False  # what is typed next still goes to the prompt

    def __init__(self, title: str, gist: str, body: str) -> None:
        super().__init__()
        self.title, self.gist, self.body = title, gist, body
        self.result: Values | None = None
        self.show(False)

    def show(self, is_open: bool) -> None:
        self.is_open = is_open
        result = self.result or {}
        failed = result.get("error") or result.get("exit_status")
        sign = "▾ " if is_open else "▸ "
        gist = "" if is_open else str(result.get("error") or self.gist)
        title = line(self.title, BAD if failed else ACCENT)
        head = row((sign, FAINT), title, " ✗ " if failed else " ", line(gist, FAINT))
        if is_open:
            outcome = lines(Text("result", GOOD), plain(_fields(result))) if result else None
            self.update(Group(head, Padding(lines(plain(self.body, FAINT), outcome), (0, 0, 0, 2))))
        else:
            self.update(Group(head))
        if self.is_attached:  # Textual keeps the old height if a layout was already pending
            self.call_after_refresh(self.refresh, layout=True)

    def action_fold(self) -> None:
        self.show(not self.is_open)

    def on_click(self) -> None:
        self.action_fold()


def _fields(values: Values) -> str:
    shown = {
        key: value.rstrip() if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for key, value in values.items()
        if value not in (None, "")
    }
    return "\n".join(f"{key}:\n{text}" if "\n" in text else f"{key}: {text}" for key, text in shown.items())


class Narrator:
    """Makes blocks of events, given in order. A result goes into its call's block."""

    def __init__(self) -> None:
        self._calls: dict[str, Fold] = {}
        self._said = ""

    def blocks(self, event: Event) -> Iterator[Widget]:
        data, label, text = event.data, event.label, event.text
        match event.type:
            case "message" if label == "operator":
                head = Text.assemble(("you ", f"bold {ACCENT}"), (time_of(event.at), FAINT))
                question = line(f"answering: {data['question']}", FAINT) if "question" in data else None
                files = (line(f"with {file['name']}", FAINT) for file in data.get("files", ()))
                yield Static(lines(head, question, plain(data["text"]), *files), classes="operator")
            case "message":
                yield Fold(f"{label} {time_of(event.at)}", text, text).add_class("news")
            case "reply":
                yield from self._reply(data)
            case "tool_result":
                if (fold := self._calls.pop(data["call"], None)) is None:  # its call is on an earlier page
                    yield (fold := Fold(data["name"], "", ""))
                fold.result = data["result"]
                fold.show(fold.is_open)
            case "turn_ended" if not data.get("aborted"):
                if data.get("reply", "") not in ("", self._said):  # a script's reply is only here
                    yield Static(Prose(data["reply"]), classes="reply")
                self._said = ""
            case "briefed":
                brief = Static(Prose(data["text"]), classes=f"brief {data['outcome']}")
                # At its foot, since its head has often scrolled away.
                brief.border_subtitle = row(f"{data['outcome']} · ", proof(verified_in(data["text"])))
                yield brief
            case "task_started" if label == "question":
                yield Static(plain(f"◆ {spelled(text)}", NOTICE), classes="note")
            case "turn_started" | "task_started" | "created" | "changed" | "agent_waits" if label != "question":
                pass  # the calls and the tabs say as much
            case _:
                opening = "◆" if label == "question" else f"· {label}:"
                yield Static(plain(f"{opening} {text}", _COLOURS.get(label, FAINT)), classes="note")

    def _reply(self, data: Values) -> Iterator[Widget]:
        if data.get("text", "").strip():
            self._said = data["text"]
            yield Static(Prose(data["text"]), classes="reply")
        for call in data.get("calls", ()):
            arguments = call.get("arguments", {})
            gist = next((str(arguments[key]) for key in _TELLING_ARGUMENTS if key in arguments), ", ".join(arguments))
            fold = Fold(call["name"], spelled(gist), spelled(_fields(arguments)))
            self._calls[call["id"]] = fold
            yield fold
        if data.get("cut_off"):
            yield Static(Text("· cut off by the output limit", NOTICE), classes="note")
