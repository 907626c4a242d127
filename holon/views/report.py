"""The morning page: what waits on the operator, and what all the agents have done since some time."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import takewhile

from holon.core import entries as e
from holon.core.briefs import summary_in
from holon.core.callback_tokens import hidden
from holon.core.errors import HolonError
from holon.core.items import Outcome
from holon.core.notices import Notice
from holon.core.status import AgentState, Headline
from holon.home.journal import Journal
from holon.home.layout import Agent, Home
from holon.home.spending import Charge
from holon.home.store import Store
from holon.system import clock
from holon.views import briefs, fleet, usage
from holon.views.base import Info
from holon.views.notices import ShownNotice
from holon.views.status import of_broken_agent


class AgentNotice(Info, kw_only=True):
    agent: str
    notice: ShownNotice


class Ended(Info, kw_only=True):
    agent: str
    id: str
    objective: str
    outcome: Outcome
    verified: bool | None
    summary: str
    at: datetime


class Happening(Info, kw_only=True):
    agent: str
    subject: str
    text: str  # of the latest
    at: datetime
    count: int  # 0 for what is held back, and so has not happened at all


class Doing(Info, kw_only=True):
    agent: str
    state: AgentState
    detail: str
    open_work_items: int


class Cost(Info, kw_only=True):
    agent: str
    requests: int = 0
    tokens: int = 0
    cost: float = 0.0


class Report(Info, kw_only=True):
    since: datetime
    until: datetime
    waiting: list[AgentNotice] = []  # these and the problems may be older than `since`
    problems: list[AgentNotice] = []
    finished: list[Ended] = []
    failed: list[Ended] = []  # or cancelled
    past_problems: list[Happening] = []  # that have cleared, or been dismissed
    did_not_run: list[Happening] = []
    replies: list[Happening] = []
    quiet_checks: int = 0
    under_way: list[Doing] = []
    costs: list[Cost] = []


def report(home: Home, since: datetime, only: Agent | None = None) -> Report:
    headlines = [one for one in fleet.headlines(home) if only is None or one.id == only.name]
    page = Report(since=since, until=clock.now())
    unreadable = set()
    for headline in headlines:
        agent = Agent(home, headline.id)
        for ended in _ended(agent, since):
            (page.finished if ended.outcome == "completed" else page.failed).append(ended)
        try:
            _add_happenings(page, agent, headline)
            page.did_not_run += _held(agent, headline)
        except (HolonError, OSError) as error:
            unreadable.add(agent.name)
            if headline.state != "broken":  # the damage lies in a part of the journal that `status` did not read
                headline.notices.append(of_broken_agent(error))
        if headline.state in ("working", "ready", "sleeping") and headline.open_work_items:
            page.under_way.append(_doing(headline))
    page.costs = _costs(usage.charges(home, since.date(), only, but_for=unreadable), since)
    listed = {(ended.agent, ended.id) for ended in page.failed}
    for name, notice in fleet.notices_of(headlines):
        if notice.kind != "brief" and (name, notice.subject) not in listed:
            (page.waiting if notice.is_waiting else page.problems).append(AgentNotice(agent=name, notice=notice))
    for rows in (page.finished, page.failed):
        rows.sort(key=lambda ended: ended.at)
    return page


def _doing(agent: Headline) -> Doing:
    return Doing(agent=agent.id, state=agent.state, detail=agent.detail, open_work_items=agent.open_work_items)


def _ended(agent: Agent, since: datetime) -> Iterator[Ended]:
    for brief in briefs.written_since(agent, since):
        yield Ended(
            agent=agent.name,
            id=brief.id,
            objective=brief.objective,
            outcome=brief.outcome,
            verified=brief.verified,
            summary=summary_in(brief.text),
            at=brief.ended_at,
        )


def _add_happenings(page: Report, agent: Agent, headline: Headline) -> None:
    entries = list(takewhile(lambda entry: entry.at >= page.since, Journal(agent.journal).newest_first()))
    shown = {notice.id for notice in headline.notices}
    briefed = {entry.work_item for entry in entries if isinstance(entry, e.Briefed)}
    past, unrun, replies = _Tally(agent), _Tally(agent), _Tally(agent)
    reply = ""  # of the turn in which the entry was made; a firing keeps only its beginning
    for entry in entries:
        match entry:
            case e.TurnEnded():
                reply = entry.reply
            case e.Raised(notice=Notice(kind="failure") as notice) if notice.id not in shown:
                if notice.subject not in briefed:
                    past.add(entry, notice.subject, notice.text, notice.subject or notice.id)
            case e.FiringEnded(outcome="reported") if entry.detail:
                replies.add(entry, f"timer {entry.timer}", reply)
            case e.FiringEnded(outcome="skipped") if "its check" in entry.detail:
                page.quiet_checks += 1
            case e.FiringEnded(outcome="skipped" | "missed" | "failed"):
                unrun.add(entry, f"timer {entry.timer}", f"{entry.outcome}: {entry.detail}", entry.outcome)
    page.past_problems += past.rows.values()
    page.did_not_run += unrun.rows.values()
    page.replies += replies.rows.values()


class _Tally:
    """One row for each subject and sort. Entries come newest first, so each row has the latest text."""

    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        self.rows: dict[tuple[str, str], Happening] = {}

    def add(self, entry: e.Entry, subject: str, text: str, sort: str = "") -> None:
        first = Happening(agent=self.agent.name, subject=subject, text=hidden(text), at=entry.at, count=0)
        self.rows.setdefault((subject, sort), first).count += 1


def _held(agent: Agent, headline: Headline) -> Sequence[Happening]:
    """What has not run for the operator's own reasons, and so has left no trace."""
    view = Store(agent).view()
    reasons = {f"timer {name}": "paused" for name, timer in view.timers.records.items() if timer.is_paused}
    if headline.state == "stopped":
        reasons = {"": f"stopped; {headline.detail}", **reasons}
    return [
        Happening(agent=agent.name, subject=name, text=text, at=view.now, count=0) for name, text in reasons.items()
    ]


def _costs(charges: list[Charge], since: datetime) -> list[Cost]:
    rows: dict[str, Cost] = {}
    for charge in charges:
        if charge.at >= since:
            row = rows.setdefault(charge.agent, Cost(agent=charge.agent))
            row.requests += 1
            row.tokens += charge.input + charge.output
            row.cost = round(row.cost + charge.cost, 6)
    return sorted(rows.values(), key=lambda row: (-row.cost, -row.tokens))
