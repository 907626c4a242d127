"""What the keys do to a home. Each of these may block, and returns what to tell the operator."""

import os
import signal
import subprocess
from pathlib import Path

from holon.actions import approvals, control, conversation, workspace
from holon.actions.drafts import Draft
from holon.admin import agents
from holon.core.actors import Actor
from holon.core.errors import HolonError
from holon.home.layout import Agent, Home
from holon.home.store import Store
from holon.tasks.environment import HOLON


def answer(actor: Actor, agent: Agent, name: str, text: str) -> str:
    conversation.answer(actor, Store(agent), name, text)
    return f"Answered {name}."


def settle(actor: Actor, agent: Agent, name: str, approve: bool, reason: str) -> str:
    approvals.settle(actor, Store(agent), name, approve=approve, reason=reason)
    return f"{'Approved' if approve else 'Denied'} {name}."


def abort(actor: Actor, agent: Agent) -> str:
    return f"Aborted {agent.name}'s turn." if control.abort(actor, Store(agent)) else f"{agent.name} is not in a turn."


def undo(actor: Actor, agent: Agent, name: str) -> str:
    undone = workspace.undo(actor, Store(agent), name, dry_run=False)
    if not undone.is_whole:
        left = f"It has left {', '.join(undone.kept)} to you; /diff {name} shows the changes." if undone.kept else ""
        raise HolonError(" ".join(filter(None, ["The undo is not whole.", left, undone.incomplete])))
    return "Taken back. Another /undo undoes this."


def create(actor: Actor, home: Home, name: str, template: str, directory: str) -> str:
    agents.create(actor, home, name, template, Path(os.path.expanduser(directory)) if directory else None)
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


def draft(actor: Actor, agent: Agent, name: str, *, is_timer: bool) -> Draft:
    store = Store(agent)
    return Draft(actor, store, store.timers, name) if is_timer else Draft(actor, store, store.items, name)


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
