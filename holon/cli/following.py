"""How `run`, `prompt --wait` and `work-item wait` show their progress and their end."""

import sys
from datetime import timedelta
from typing import NoReturn

from holon.cli.commands.status import how_to_settle
from holon.cli.options import wants_json
from holon.cli.output import note, out, out_json, terminal_width
from holon.core import entries as e
from holon.core.narration import narrate
from holon.core.text import one_line, verbatim
from holon.drivers import choice
from holon.drivers.follow import Ending, follow
from holon.home.store import Store

_EXIT_STATUS = {"completed": 0, "failed": 1, "waiting_on_you": 3, "timed_out": 124}


def progress(entry: e.Entry) -> None:
    is_step = isinstance(entry, e.TaskStarted | e.Paused | e.AgentWaits) or (isinstance(entry, e.Reply) and entry.calls)
    if is_step and sys.stderr.isatty() and (account := narrate(entry)):
        note(one_line(f"· {account[0]}: {account[1]}", terminal_width() - 1))


def see_through(
    store: Store, timeout: timedelta | None, message: e.Message | None = None, work_item: str = ""
) -> NoReturn:
    conclude(store, follow(store, message=message, work_item=work_item, timeout=timeout, on_entry=progress))


def conclude(store: Store, ending: Ending) -> NoReturn:
    store = ending.asker or store
    agent = store.agent
    if wants_json():
        work_item = ending.work_item or None
        out_json({"agent": agent.name, "status": ending.status, "text": ending.text, "work_item_id": work_item})
    elif ending.text:
        out(verbatim(ending.text) if ending.waiting else ending.text)
    if ending.trouble:
        note(f"holon: {ending.trouble}")
    elif ending.waiting:
        note(f"To go on: {how_to_settle(agent.name, ending.waiting)}")
    elif ending.status == "timed_out":
        undriven = "" if choice.current(agent.home) else "; `holon daemon start` sees it through"
        note(f"holon: timed out; the work is not cancelled{undriven}")
    sys.exit(_EXIT_STATUS[ending.status])
