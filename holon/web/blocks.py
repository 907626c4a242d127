"""A conversation's events as the blocks that the page shows. A result goes into its call's block."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Literal, NamedTuple

from holon.core.briefs import summary_in, verified_in
from holon.core.records import Values
from holon.core.text import clip
from holon.views.briefs import objective_in
from holon.views.events import Event

LONGEST_FIELD = 6000  # characters
# The first of these arguments that a call has stands for the call while it is folded.
_GIST_KEYS = ("cmd", "path", "objective", "reason", "summary", "query", "url", "initial_message", "task_id")


class File(NamedTuple):
    name: str
    attachment: str
    size: tuple[int, int] | None = None  # of an image


@dataclass
class Call:
    name: str
    arguments: Values
    result: Values | None = None

    @property
    def gist(self) -> str:
        return next(
            (str(self.arguments[key]) for key in _GIST_KEYS if key in self.arguments), ", ".join(self.arguments)
        )

    @property
    def has_failed(self) -> bool:
        return bool(self.result and (self.result.get("error") or self.result.get("exit_status")))

    @property
    def given(self) -> dict[str, str]:
        return _as_texts(self.arguments)

    @property
    def got(self) -> dict[str, str]:
        return _as_texts({key: value for key, value in (self.result or {}).items() if key != "images"})

    @property
    def images(self) -> list[File]:
        images = (self.result or {}).get("images", ())
        return [_file(f"The result of {self.name}", image["path"], image) for image in images]


@dataclass
class Block:
    kind: Literal["operator", "agent", "news", "brief", "note"]
    event: Event
    text: str = ""
    calls: list[Call] = field(default_factory=list)
    files: list[File] = field(default_factory=list)
    title: str = ""  # of a brief
    verified: bool | None = None


def of_events(events: Iterable[Event]) -> list[Block]:
    blocks: list[Block] = []
    calls: dict[str, Call] = {}
    for event in events:
        data = event.data
        match event.type:
            case "message":
                files = [_file(one["name"], one["path"], one.get("image")) for one in data.get("files", ())]
                blocks.append(
                    Block("operator" if event.label == "operator" else "news", event, data["text"], files=files)
                )
            case "reply":
                made = {one["id"]: Call(one["name"], one.get("arguments", {})) for one in data.get("calls", ())}
                calls |= made
                if not data.get("text") and blocks and blocks[-1].kind == "agent":
                    blocks[-1].calls += made.values()
                elif made or data.get("text"):
                    blocks.append(Block("agent", event, data.get("text", ""), list(made.values())))
            case "tool_result":
                if call := calls.pop(data["call"], None):
                    call.result = data["result"]
            case "turn_ended" if not data.get("aborted"):
                blocks.append(Block("agent", event, data["reply"]))
            case "briefed":
                brief = data["text"]
                title = objective_in(brief)
                blocks.append(Block("brief", event, summary_in(brief), title=title, verified=verified_in(brief)))
            case _:
                blocks.append(Block("note", event, f"{event.label.capitalize()}: {event.text}"))
    return blocks


def _file(name: str, path: str, image: Values | None) -> File:
    return File(name, PurePath(path).name, (image["width"], image["height"]) if image else None)


def _as_texts(values: Values) -> dict[str, str]:
    return {
        key: clip(value.rstrip() if isinstance(value, str) else json.dumps(value, ensure_ascii=False), LONGEST_FIELD)
        for key, value in values.items()
        if value not in (None, "")
    }
