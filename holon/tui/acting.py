"""What the keys do to a home. Each of these may block, and returns what to tell the operator."""

import os
import signal
import subprocess
from pathlib import Path

from holon.actions.drafts import Draft
from holon.admin import agents
from holon.core.errors import HolonError
from holon.home.layout import Agent, Home
from holon.home.store import Store
from holon.tasks.environment import HOLON
from holon.work import approvals, control, prompts, questions
from holon.work.changes import changing


def prompt(agent: Agent, text: str) -> str:
    with changing(Store(agent), by_anyone=True) as change:
        message = prompts.prompt(change, text)
    return f"That answers {message.work_item}." if message.question else ""


def answer(agent: Agent, name: str, text: str) -> str:
    with changing(Store(agent)) as change:
        questions.answer(change, name, text)
    return f"Answered {name}."


def settle(agent: Agent, name: str, approve: bool, reason: str) -> str:
    with changing(Store(agent)) as change:
        approvals.settle(change, name, approve=approve, reason=reason)
    return f"{'Approved' if approve else 'Denied'} {name}."


def abort(agent: Agent) -> str:
    with changing(Store(agent)) as change:
        aborted = control.abort(change)
    return f"Aborted {agent.name}'s turn." if aborted else f"{agent.name} is not in a turn."


def create(home: Home, name: str, template: str, workspace: str) -> str:
    agents.create(home, name, template, Path(os.path.expanduser(workspace)) if workspace else None)
    return f"Created {name}."


def start_daemon(home: Home) -> str:
    """Through the command, because the daemon starts by forking, and this process has threads and a screen."""
    command = [*HOLON, "--home", str(home.path), "daemon", "start"]
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", start_new_session=True
    )
    if done.returncode:
        raise HolonError(done.stderr.strip().removeprefix("holon: ") or "the daemon did not start; try `holon doctor`")
    return done.stderr.strip()


def draft(agent: Agent, name: str, *, is_timer: bool) -> Draft:
    store = Store(agent)
    return Draft(store, store.timers, name) if is_timer else Draft(store, store.items, name)


def run_editor(draft: Draft) -> int:
    """On the main thread, while the screen is given up."""
    before = signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl+C is the editor's for now
    try:
        return draft.run_editor()
    finally:
        signal.signal(signal.SIGINT, before)


def save(draft: Draft) -> str:
    warnings = draft.warnings()
    return "\n".join([f"Saved {draft.name}." if draft.save() else "No change.", *warnings])
