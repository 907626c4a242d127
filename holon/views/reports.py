"""What there is to say about an agent, as plain values with the files' own key names."""

from contextlib import suppress
from datetime import datetime

from holon.core.briefs import outcome_of
from holon.core.callback_tokens import hidden
from holon.core.errors import HolonError, explain
from holon.core.items import Readiness, in_order
from holon.core.records import Values, plain, to_values
from holon.core.roles import ROLES
from holon.core.text import decode, storable
from holon.core.times import to_the_second
from holon.home import config
from holon.home.layout import Agent, Home, scan
from holon.home.store import Store, View
from holon.system import locks
from holon.tasks import output
from holon.tasks.control import Keeper
from holon.views.problems import of_agent
from holon.work import agenda, approvals, callbacks, messages, sleepers, tasks, timers, turns, waits, worktrees


def work_items(view: View, *, finished_too: bool = True) -> list[Values]:
    backlog = turns.backlog_of(view)
    if finished_too:
        view.items.fetch_all()
    names = in_order(view.items.records) if finished_too else backlog
    return [_work_item(view, name, backlog) for name in names]


def work_item(view: View, name: str) -> Values:
    return _work_item(view, name, turns.backlog_of(view)) | {"brief": view.items.brief(name)}


def _work_item(view: View, name: str, backlog: dict[str, Readiness]) -> Values:
    readiness, effort = backlog.get(name, Readiness("finished")), view.ledger.items.efforts.get(name)
    return {
        "id": name,
        **to_values(view.items.records[name], everything=True),
        "readiness": readiness.status,
        "reason": readiness.reason,
        "current": name == view.ledger.current,
        "started_at": plain(effort.started_at) if effort else None,
        "path": str(view.items.path(name)),
    }


def timer(view: View, name: str) -> Values:
    record, firings, due = view.timers.records[name], timers.firings_of(view, name), timers.next_firing(view, name)
    outcome, detail = _last_outcome(view, name)
    return {
        "id": name,
        **to_values(record, everything=True),
        "summary": record.purpose,
        "status": "completed" if record.is_open and due is None else record.status,
        "schedule": record.schedule,
        "next_fire_at": plain(due),
        "last_fired_at": plain(firings.last_fired_at),
        "fire_count": firings.count + firings.by_hand,
        "last_outcome": outcome,
        "last_detail": hidden(detail),
    }


def _last_outcome(view: View, name: str) -> tuple[str | None, str]:
    ledger = view.ledger
    last = ledger.timers.last_outcome.get(name)
    if any((message.origin, message.source) == ("timer", name) for message in messages.unfinished(view)):
        return ("failed", ledger.control.parked.reason) if ledger.control.parked else ("pending", "")
    if timers.running_check(view, name):
        return "pending", "its check is running"
    made = ledger.timers.last_item.get(name, "")
    if last and last.outcome == "reported" and (item := view.items.get(made)):
        return {"open": "pending", "completed": "reported"}.get(item.state, "failed"), f"{made} is {item.state}"
    return (last.outcome, last.detail) if last else (None, "")


def all_timers(view: View) -> list[Values]:
    return [timer(view, name) for name in view.timers.records]


def task(agent: Agent, name: str) -> Values:
    keeper = Keeper(agent, name)
    spec, state = keeper.spec(), keeper.state()
    is_held = spec.needs_approval and not keeper.is_claimed()
    return {
        "id": name,
        "summary": hidden(spec.summary),
        "cmd": hidden(spec.argv[-1]),
        "workdir": spec.workdir,
        "work_item": spec.work_item,
        "status": "awaiting_approval" if is_held else state.status,
        "exit_status": state.exit_status,
        "remark": state.remark,
        "started_at": plain(spec.at),
        "ended_at": plain(state.ended),
        "output_bytes": output.size(keeper.folder),
    }


def all_tasks(agent: Agent) -> list[Values]:
    specs = []
    for name in tasks.ids(agent):
        with suppress(FileNotFoundError):  # an engine's or a check's folder may go at any moment
            specs.append(Keeper(agent, name).spec())
    return [task(agent, spec.id) for spec in sorted(specs, key=lambda spec: spec.seq) if ROLES[spec.role].is_the_agents]


def callback(view: View, name: str) -> Values:
    record = view.ledger.callbacks[name]
    return {
        "id": name,
        "status": record.status(view.now),
        "delivery_mode": record.spec.mode,
        **{key: getattr(record.spec, key) for key in ("summary", "source", "condition", "work_item", "signature")},
        "created_at": plain(record.spec.at),
        "expires_at": plain(record.spec.expires_at),
        "last_called_at": plain(record.called_at),
        "call_count": record.calls,
    }


def all_callbacks(view: View) -> list[Values]:
    return [callback(view, name) for name in view.ledger.callbacks]


def briefs(agent: Agent) -> list[Values]:
    paths = sorted(agent.briefs / entry.name for entry in scan(agent.briefs) if entry.name.endswith(".md"))
    texts = {path.stem: decode(path.read_bytes()) for path in paths if path.is_file()}
    return [{"id": name, "outcome": outcome_of(text), "text": text} for name, text in texts.items()]


def problems(view: View) -> list[str]:
    found = [storable(str(problem)) for problem in of_agent(view)]
    found += [
        f"{view.agent.name}: {model} counts far fewer tokens than it is sent, so it probably truncates the prompt; "
        "enlarge the server's window (for Ollama, OLLAMA_CONTEXT_LENGTH), and set context_tokens to match"
        for model, measure in view.ledger.models.measures.items()
        if measure.truncates
    ]
    if view.ledger.commits.failure and view.settings.auto_commit:
        found.append(f"{view.agent.name}: auto_commit: {view.ledger.commits.failure}")
    return found


def last_active(home: Home) -> str | None:
    active = {agent.name: at for agent in home.all_agents() if (at := Store(agent).view().ledger.active_at)}
    return max(active, key=active.__getitem__, default=None)


def all_agents(home: Home) -> list[Values]:
    return sleepers.needy_first([status_even_if_broken(agent) for agent in home.all_agents()])


def status_even_if_broken(agent: Agent) -> Values:
    try:
        return agent_status(Store(agent).view())
    except (HolonError, OSError) as error:
        nothing: Values = {"waiting_on_you": [], "open_work_items": 0, "work_items": [], "problems": []}
        return {"id": agent.name, "state": "broken", "detail": explain(error), "path": str(agent.path), **nothing}


def waiting_on_you(view: View) -> list[Values]:
    """Each is of the kind "approval", "question" or "blocked"."""
    commands = {name: view.ledger.tasks[name].spec for name in approvals.waiting(view)}
    held = {
        name: readiness for name, readiness in turns.backlog_of(view).items() if readiness.status == "waiting_on_you"
    }
    return [
        *(
            {"id": name, "kind": "approval", "text": f"May I run this, in {spec.workdir}?\n{spec.argv[-1]}"}
            for name, spec in commands.items()
        ),
        *(
            {"id": name, "kind": "question" if view.items.records[name].asks else "blocked", "text": readiness.reason}
            for name, readiness in held.items()
        ),
    ]


def headline(view: View) -> Values:
    """The part of a status that `holon status` prints."""
    on_you, due, spent = hidden(waiting_on_you(view)), agenda.due_at(view), view.ledger.spending.on(view.now.date())
    state, detail = _state(view, on_you, due)
    return {
        "id": view.agent.name,
        "state": state,
        "detail": hidden(detail),
        "waiting_on_you": on_you,
        "open_work_items": sum(item.is_open for item in view.items.records.values()),
        "next_wake_at": plain(due),
        "tokens_today": spent.tokens,
        "cost_today": round(spent.cost, 6),
        "problems": problems(view),
    }


def agent_status(view: View) -> Values:
    ledger = view.ledger
    view.items.fetch(sleepers.edited_after_their_briefs(view.agent))
    return {
        **headline(view),
        "path": str(view.agent.path),
        "parent": view.settings.agent.parent or None,
        "current_work_item": ledger.current or None,
        "work_items": work_items(view, finished_too=False),
        "waits": [hidden(plain(own.wait)) for own in ledger.waits],
        "tasks": [task(view.agent, name) for name in _running_tasks(view)],
        "timers": [timer for timer in all_timers(view) if timer["status"] == "active"],
        "callbacks": [callback(view, spec.id) for spec in callbacks.active(view)],
        "kept_worktrees": [str(path) for path in worktrees.leftovers(view)],
        "pending_messages": len(turns.unread(view)),
        "last_active_at": plain(ledger.active_at),
    }


def _running_tasks(view: View) -> list[str]:
    started = (name for name, task in view.ledger.tasks.items() if task.role.is_the_agents)
    return [name for name in started if (view.agent.tasks / name / "spec.json").exists()]


def _state(view: View, on_you: list[Values], due: datetime | None) -> tuple[str, str]:
    ledger, turn = view.ledger, view.ledger.turn
    if not config.runs_here(view.settings):
        return "elsewhere", f"it runs on {view.settings.agent.host} (host in agent.toml)"
    if ledger.control.stopped:
        return "stopped", f"`holon agent start {view.agent.name}` lets it go on"
    if ledger.control.parked:
        return "parked", str(ledger.control.parked)
    if turn and turn.setbacks.paused and turn.setbacks.paused.retry_at:
        return "sleeping", f"retrying at {to_the_second(turn.setbacks.paused.retry_at)}: {turn.setbacks.paused.reason}"
    if turn and locks.holder(view.agent.run_lock) is not None:
        item = view.items.records.get(ledger.current)
        return "working", item.objective if item else ""
    dropped = [entry for entry in scan(view.agent.inbox) if entry.name != view.agent.bell.name]
    ended = [name for name in _running_tasks(view) if not Keeper(view.agent, name).state().is_running]
    if (
        turn
        or ledger.effects.unapplied
        or dropped
        or ended
        or turns.unread(view)
        or turns.runnable(view)
        or (due and due <= view.now)
    ):
        return "ready", "it has work, and starts at its next wake"
    if on_you:
        return "waiting_on_you", on_you[0]["text"]
    if asleep := waits.all_waits(view):
        return "sleeping", f"waiting for {asleep[0].wait}"
    if running := _running_tasks(view):
        return "sleeping", f"until task {running[0]} ends"
    if coming := [
        (at, timer.purpose) for name, timer in view.timers.records.items() if (at := timers.next_firing(view, name))
    ]:
        return "sleeping", f"until its timer: {min(coming)[1]}"
    return "idle", ""
