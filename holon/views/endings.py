"""How a piece of work has ended, if it has, for the commands that wait for it."""

from typing import Literal, NamedTuple

from holon.core.entries import Spent
from holon.core.items import WorkItem
from holon.core.records import build
from holon.core.status import Question
from holon.core.trail import Trail
from holon.home import inbox
from holon.home.layout import Agent, scan
from holon.home.store import View
from holon.views.holds import hold_on
from holon.views.items import is_verified
from holon.work import causes, waking
from holon.work.backlog import backlog_of


class Ending(NamedTuple):
    agent: Agent  # a child, if the question or the trouble is not the followed agent's own
    status: Literal["completed", "failed", "waiting_on_you", "timed_out"]
    text: str = ""  # the reply, the briefs or the question
    work_item: str = ""
    trouble: str = ""
    question: Question | None = None
    verified: bool | None = None
    spent: Spent | None = None  # if the work has been followed from its start


def ending_of(trail: Trail, view: View, is_asleep: bool) -> Ending | None:
    """Bad news counts only when it is settled: a wake may yet read an answer, or find the key mended."""
    ending = _of_work(trail, view)
    if ending and ending.work_item in view.items.unreadable and not (is_asleep and waking.asleep(view.agent)):
        ending = None  # an editor may be half way through saving it
    if ending and (not ending.question or is_asleep or not _may_be_answered(view, ending.work_item)):
        return ending
    hold = hold_on(view.agent, view.settings, view.ledger)
    if hold and (is_asleep or hold.state != "parked"):
        return Ending(view.agent, "failed", trouble=hold.sentence)
    return None


def verified(trail: Trail, view: View) -> bool | None:
    """Whether all the checks of the work have passed; None if it has none."""
    verdicts = {is_verified(view, name) for name in trail.work_items if view.items.get(name)} - {None}
    if verdicts:
        return all(verdicts)
    return False if trail.job and trail.job.verify else None


def _of_work(trail: Trail, view: View) -> Ending | None:
    agent, items = view.agent, {name: view.items.get(name) for name in trail.work_items}
    if trail.is_aborted:
        return Ending(agent, "failed", trouble=trail.declined or "the work was aborted, or its wait was given up")
    if trail.is_under_way or view.ledger.effects.unapplied:
        return None
    if trail.is_waiting:
        return _question_in_the_way(trail, view)
    for name in items.keys() & view.items.unreadable.keys():
        return Ending(agent, "failed", work_item=name, trouble=str(view.items.unreadable[name]))
    if question := _question_in_the_way(trail, view):
        return question
    if any(item and item.is_open for item in items.values()):
        return None
    if any(item is None and name in view.ledger.open_items for name, item in items.items()):
        return None  # its file may only have been renamed, which the next wake will find out
    text = "\n".join(filter(None, map(view.items.brief, items))).rstrip() or trail.reply
    for name, item in items.items():
        if item is None:
            return Ending(agent, "failed", text, name, f"{name} was deleted")
        if item.state != "completed":
            return Ending(agent, "failed", text, name, f"{name} ended as {item.state}")
    first = next(iter(items), "")
    return _of_result(trail, view, first) if trail.awaits_result else Ending(agent, "completed", text, first)


def _of_result(trail: Trail, view: View, work_item: str) -> Ending | None:
    if (ended := trail.job_ending) is None and trail.job and trail.job.id in view.ledger.owed_results:
        return None
    if ended and ended.result:
        return Ending(view.agent, "completed", ended.result, work_item)
    trouble = (ended and ended.failure) or "the work was given up before it had a result"
    return Ending(view.agent, "failed", work_item=work_item, trouble=trouble)


def _question_in_the_way(trail: Trail, view: View) -> Ending | None:
    """What waits on the operator, among our items, those that they cannot start without, and our commands."""
    backlog, concerned = backlog_of(view), list(trail.work_items)
    for name in concerned:  # which grows meanwhile
        if name in backlog:
            concerned += [other for other in backlog[name].behind if other not in concerned]
    for question in causes.waiting_on_you(view):
        name = view.ledger.tasks[question.id].spec.work_item if question.kind == "approval" else question.id
        if name in concerned or (not name and trail.is_waiting):
            return Ending(view.agent, "waiting_on_you", question.text, name, question=question)
    return None


def _may_be_answered(view: View, name: str) -> bool:
    """By an edit or a dropped file that no wake has read yet."""
    if not name:
        return False
    seen = view.ledger.files.seen["work_item"].get(name)
    if seen is None or build(WorkItem, seen) != view.items.records[name]:
        return True
    # In the order in which a wake moves a file on, so that none slips past.
    return bool(scan(view.agent.inbox) or scan(inbox.arrivals(view.agent))) or view.store.journal.has_grown()
