"""How `run`, `prompt --wait` and `work-item wait` show their progress and their end."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import NoReturn

import msgspec

from holon.cli.context import wants_json
from holon.cli.output import note, out, out_json, terminal_width
from holon.cli.streaming import ReplyPrinter
from holon.core import entries as e
from holon.core.narration import narrate
from holon.core.notices import how_to_settle
from holon.core.records import Values
from holon.core.text import one_line, verbatim
from holon.core.trail import Trail
from holon.drivers import choice
from holon.drivers.foreground import Audience, follow
from holon.home.store import Store
from holon.views.endings import Ending

_EXIT_STATUS = {"completed": 0, "failed": 1, "waiting_on_you": 3, "timed_out": 124}


class Display:
    """In a pipe, stdout gets only the outcome. With `has_schema` it gets only JSON that fits, wherever it leads."""

    def __init__(self, *, may_stream: bool = True, has_schema: bool = False) -> None:
        self._has_schema = has_schema
        self._streams = may_stream and sys.stdout.isatty() and not (has_schema or wants_json())
        self._printer = ReplyPrinter()

    @contextmanager
    def audience(self) -> Iterator[Audience]:
        try:
            yield Audience(self._progress, self._printer.show if self._streams else None)
        finally:
            self._printer.end_line()

    def _progress(self, entry: e.Entry) -> None:
        if isinstance(entry, e.Ordered | e.OrdersAppeared):
            self._note(f"holon: {entry}")
        if isinstance(entry, e.NearLimit):
            self._note(f"holon: warning: {entry.text}")
        is_step = isinstance(entry, e.TaskStarted | e.Checked | e.Paused | e.AgentWaits | e.Judged) or (
            isinstance(entry, e.Reply) and entry.calls
        )
        if isinstance(entry, e.Reply) and self._streams:
            entry = msgspec.structs.replace(entry, text="")
        if is_step and sys.stderr.isatty() and (account := narrate(entry)):
            self._note(one_line(f"· {account[0]}: {account[1]}", terminal_width() - 1))

    def _note(self, text: str) -> None:
        self._printer.end_line()
        note(text)

    def conclude(self, ending: Ending) -> NoReturn:
        text = verbatim(ending.text) if ending.question else ending.text
        if wants_json():
            out_json(self._as_json(ending))
        elif text and self._has_schema and ending.status != "completed":
            note(text)
        elif text and self._streams:
            self._printer.finish_with(text)
        elif text:
            out(text)
        if ending.trouble:
            note(f"holon: {ending.trouble}")
        elif ending.question:
            note(f"To go on: {how_to_settle(ending.agent.name, ending.question.kind, ending.question.id)}")
        elif ending.status == "timed_out":
            undriven = "" if choice.current(ending.agent.home) else "; `holon daemon start` sees it through"
            note(f"holon: timed out; the work is not cancelled{undriven}")
        sys.exit(_EXIT_STATUS[ending.status])

    def _as_json(self, ending: Ending) -> Values:
        question = None if ending.agent.is_ephemeral else ending.question  # or it is gone, with its agent
        values: Values = {
            "agent": ending.agent.name,
            "status": ending.status,
            "text": ending.text,
            "work_item_id": ending.work_item or None,
            "verified": ending.verified,
            "approval_id": question.id if question and question.kind == "approval" else None,
        }
        if ending.spent is not None:
            values |= {"tokens": ending.spent.tokens, "cost": round(ending.spent.cost, 6)}
        if self._has_schema:
            values["result"] = msgspec.json.decode(ending.text) if ending.status == "completed" else None
        return values


def see_through(store: Store, trail: Trail, timeout: timedelta | None) -> NoReturn:
    display = Display(may_stream=trail.takes_on_items, has_schema=trail.awaits_result)
    with display.audience() as audience:
        ending = follow(store, trail, timeout, audience)
    display.conclude(ending)
