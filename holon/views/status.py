"""How one agent stands: what it is doing, and what it is waiting for."""

from datetime import datetime, timedelta
from pathlib import Path

from msgspec.structs import asdict, replace

from holon.core.callback_tokens import hidden
from holon.core.errors import HolonError, explain
from holon.core.items import Wait
from holon.core.notices import Notice, notice_id
from holon.core.status import AgentState, Headline, Question
from holon.core.times import to_the_second
from holon.home import spending
from holon.home.layout import Agent
from holon.home.store import Store, View
from holon.system import clock, locks
from holon.views import models, problems
from holon.views.callbacks import CallbackInfo, one_callback
from holon.views.holds import hold_on
from holon.views.items import ItemInfo, all_items
from holon.views.notices import NoticeInfo, ShownNotice, as_shown, with_seq
from holon.views.tasks import TaskInfo, one_task, unfinished_ids
from holon.views.timers import TimerInfo, active_timers
from holon.work import callbacks, causes, firings, notices, timers, turns, waits, waking, worktrees
from holon.work.waits import polling
from holon.work.waking.agenda import agenda_of
from holon.work.waking.files import edited_after_their_briefs
from holon.work.waking.note import Agenda

OVERDUE = timedelta(minutes=20)  # more than systemd's safety tick


class AgentStatus(Headline, kw_only=True):
    path: Path
    parent: str | None = None
    current_work_item: str | None = None
    work_items: list[ItemInfo] = []  # the open ones
    waits: list[Wait] = []  # those that belong to no item
    tasks: list[TaskInfo] = []
    timers: list[TimerInfo] = []
    callbacks: list[CallbackInfo] = []
    kept_worktrees: list[Path] = []
    pending_messages: int = 0
    last_active_at: datetime | None = None


def agent_status(view: View) -> AgentStatus:
    ledger = view.ledger
    view.items.fetch(edited_after_their_briefs(view.agent))
    line = headline(view, agenda_of(view))
    line.notices = [as_shown(notice) for notice in line.notices]
    return AgentStatus(
        **asdict(line),
        path=view.agent.path,
        parent=view.settings.agent.parent or None,
        current_work_item=ledger.current or None,
        work_items=all_items(view, finished_too=False),
        waits=[_without_tokens(own.wait) for own in ledger.waits if own.wait],
        tasks=[one_task(view.agent, name) for name in unfinished_ids(view)],
        timers=active_timers(view),
        callbacks=[one_callback(view, spec.id) for spec in callbacks.active(view)],
        kept_worktrees=worktrees.leftovers(view),
        pending_messages=len(turns.unread(view)),
        last_active_at=ledger.active_at,
    )


def status_even_if_broken(agent: Agent) -> AgentStatus:
    try:
        return agent_status(Store(agent).view())
    except (HolonError, OSError) as error:
        notice = of_broken_agent(error)
        return AgentStatus(id=agent.name, state="broken", detail=notice.text, path=agent.path, notices=[notice])


def of_broken_agent(error: HolonError | OSError) -> Notice:
    text = explain(error)
    return ShownNotice(id=notice_id(text), kind="failure", text=text, remedy="", since=clock.now(), dismissible=False)


def all_notices(view: View) -> list[NoticeInfo]:
    return [with_seq(view.ledger, notice) for notice in notices.shown(view, problems.in_words(view))]


def headline(view: View, agenda: Agenda) -> Headline:
    on_you = causes.waiting_on_you(view)
    spent = spending.totals(view.agent.home, view.now.date()).get(view.agent.name, spending.Total())
    state, detail = _state(view, agenda, on_you)
    in_words = problems.in_words(view)
    return Headline(
        id=view.agent.name,
        state=state,
        detail=hidden(detail),
        waiting_on_you=on_you,
        open_work_items=sum(item.is_open for item in view.items.records.values()),
        next_wake_at=agenda.due_at,
        tokens_today=spent.tokens,
        cost_today=round(spent.cost, 6),
        problems=in_words,
        warnings=list(models.without_price(view)),
        notices=[*notices.shown(view, in_words), *_overdue(view, state, agenda)],
    )


def _overdue(view: View, state: AgentState, agenda: Agenda) -> list[Notice]:
    """No wake can journal this one, since its cause is that none comes."""
    if state != "ready" or agenda.due_at is None or view.now - agenda.due_at < OVERDUE:
        return []
    text, remedy = "it was due to wake, and nothing has woken it", "`holon doctor` checks the driver"
    name = notice_id(view.agent.name, text)
    return [ShownNotice(id=name, kind="failure", text=text, remedy=remedy, since=agenda.due_at, dismissible=False)]


def _state(view: View, agenda: Agenda, on_you: list[Question]) -> tuple[AgentState, str]:
    turn = view.ledger.turn
    if hold := hold_on(view.agent, view.settings, view.ledger):
        return hold.state, hold.detail
    if turn and (paused := turn.setbacks.paused) and paused.retry_at:
        return "sleeping", f"retrying at {to_the_second(paused.retry_at)}: {paused.reason}"
    if turn and locks.holder(view.agent.run_lock) is not None:
        item = view.items.records.get(view.ledger.current)
        return "working", item.objective if item else ""
    with_all_tasks = replace(agenda, tasks=unfinished_ids(view))  # the agenda omits those that a turn may collect
    if waking.cause(view.agent, with_all_tasks) == "work":
        return "ready", "it has work, and starts at its next wake"
    if on_you:
        return "waiting_on_you", on_you[0].text
    awaited = _awaited(view)
    return ("sleeping", awaited) if awaited else ("idle", "")


def _awaited(view: View) -> str | None:
    if asleep := waits.all_waits(view):
        if timers.is_paused_for(view, asleep[0].wait):
            return f"waiting for timer {asleep[0].wait.resource}, which is paused"
        tried = polling.last_try(view, asleep[0])
        return f"waiting for {asleep[0].wait}" + (f" (the last try {tried})" if tried else "")
    if checks := [name for name, claim in view.ledger.proofs.claims.items() if claim.task]:
        return f"until the check of {checks[0]} ends"
    if running := unfinished_ids(view):
        return f"until task {running[0]} ends"
    records = view.timers.records
    coming = [(at, name) for name in records if (at := timers.next_firing(view, name))]
    if coming:
        _, soonest = min(coming)
        return f"until its timer: {_purpose_and_last_skip(view, soonest)}"
    if watched := [timer.path for name, timer in records.items() if timers.is_watching(view, name)]:
        return f"until a file changes: {watched[0]}"
    return None


def _purpose_and_last_skip(view: View, timer: str) -> str:
    last, purpose = view.ledger.timers.last_outcome.get(timer), view.timers.records[timer].purpose
    has_said_why = last is not None and last.detail.startswith(f"{firings.BY_ITS_CHECK}: ")
    return f"{purpose} (last skipped {last.detail})" if last and has_said_why else purpose


def _without_tokens(wait: Wait) -> Wait:
    return replace(wait, resource=hidden(wait.resource), reason=hidden(wait.reason), until=hidden(wait.until))
