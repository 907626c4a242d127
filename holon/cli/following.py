"""How `run`, `prompt --wait` and `work-item wait` show their progress and their end."""

import sys
from datetime import timedelta
from typing import NoReturn

from holon.cli.context import wants_json
from holon.cli.output import note, out, out_json, terminal_width
from holon.cli.status_text import how_to_settle
from holon.core import entries as e
from holon.core.narration import narrate
from holon.core.text import one_line, verbatim
from holon.core.trail import Trail
from holon.drivers import choice
from holon.drivers.foreground import follow
from holon.home.store import Store
from holon.views.endings import Ending

_EXIT_STATUS = {"completed": 0, "failed": 1, "waiting_on_you": 3, "timed_out": 124}


def progress(entry: e.Entry) -> None:
    if isinstance(entry, e.Ordered | e.OrdersAppeared):
        note(f"holon: {entry}")
    if isinstance(entry, e.NearLimit):
        note(f"holon: warning: {entry.text}")
    is_step = isinstance(entry, e.TaskStarted | e.Checked | e.Paused | e.AgentWaits) or (
        isinstance(entry, e.Reply) and entry.calls
    )
    if is_step and sys.stderr.isatty() and (account := narrate(entry)):
        note(one_line(f"· {account[0]}: {account[1]}", terminal_width() - 1))


def see_through(store: Store, trail: Trail, timeout: timedelta | None) -> NoReturn:
    conclude(follow(store, trail, timeout, progress))


def conclude(ending: Ending) -> NoReturn:
    agent = ending.agent
    if wants_json():
        result = {"agent": agent.name, "status": ending.status, "text": ending.text}
        out_json({**result, "work_item_id": ending.work_item or None, "verified": ending.verified})
    elif ending.text:
        out(verbatim(ending.text) if ending.question else ending.text)
    if ending.trouble:
        note(f"holon: {ending.trouble}")
    elif ending.question:
        note(f"To go on: {how_to_settle(agent.name, ending.question)}")
    elif ending.status == "timed_out":
        undriven = "" if choice.current(agent.home) else "; `holon daemon start` sees it through"
        note(f"holon: timed out; the work is not cancelled{undriven}")
    sys.exit(_EXIT_STATUS[ending.status])
