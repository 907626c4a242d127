"""All that needs the operator for as long as it lasts. Each cause is a notice, which clears when the cause is gone."""

import re
from collections.abc import Iterator, Sequence

from holon.core import entries as e
from holon.core import questions
from holon.core.notices import Notice, command, how_to_settle, lasting_id, notice_id
from holon.core.status import Question
from holon.core.text import one_line
from holon.home.layout import tilde
from holon.home.store import View
from holon.work import callbacks, hooks, waits
from holon.work.backlog import backlog_of
from holon.work.waits import polling

PARKED = "parked"  # the subject of the notice that the agent is parked


def of_agent(view: View, problems: Sequence[str]) -> dict[str, Notice]:
    found = [
        *(_waiting(view, question) for question in waiting_on_you(view)),
        *(of_problem(view, problem) for problem in problems),
        *_parked(view, problems),
        *_declined(view),
        *_of_callbacks(view),
        *_of_hooks(view),
        *filter(None, (_of_trouble(view, trouble) for trouble in view.ledger.notices.troubles.values())),
    ]
    return {notice.id: notice for notice in found}


def waiting_on_you(view: View) -> list[Question]:
    approvals = [task.spec for task in view.ledger.tasks.values() if task.awaits_approval]
    return questions.waiting_on_you(view.items.records, backlog_of(view), approvals)


def _waiting(view: View, question: Question) -> Notice:
    effort, task = view.ledger.items.efforts.get(question.id), view.ledger.tasks.get(question.id)
    return Notice(
        id=notice_id(question.kind, effort.first_id if effort else question.id, question.text),
        kind=question.kind,
        text=f"{question.id}: {question.text}" if question.kind == "blocked" else question.text,
        remedy=how_to_settle(view.agent.name, question.kind, question.id),
        subject=question.id,
        since=task.spec.at if task and question.kind == "approval" else view.now,
    )


def of_problem(view: View, problem: str) -> Notice:
    """Its text ends with its remedy. It stays the same notice while lines are added above it."""
    name = notice_id(re.sub(r":\d+: ", ": ", problem, count=1))
    return Notice(id=name, kind="failure", text=problem, remedy="", since=view.now)


def _parked(view: View, problems: Sequence[str]) -> Iterator[Notice]:
    """A retry lifts the parking for a moment, which does not make it a new trouble."""
    ledger = view.ledger
    first, is_on_trial = ledger.notices.parking, ledger.turn is not None and ledger.turn.setbacks.has_alerted
    if first and (ledger.control.parked or is_on_trial):
        latest = ledger.control.parked or first
        if latest.reason not in problems:
            usual_remedy = f"once that is mended it goes on, or type `holon agent start {view.agent.name}`"
            remedy = "" if latest.remedy else usual_remedy  # one of its own is part of the text
            name = notice_id(PARKED, first.seq, first.at)
            yield Notice(id=name, kind="failure", text=str(latest), remedy=remedy, subject=PARKED, since=first.at)


def _declined(view: View) -> Iterator[Notice]:
    for reason in view.ledger.declines.reasons:
        yield Notice(id=notice_id(view.agent.name, reason), kind="failure", text=reason, remedy="", since=view.now)


def _of_callbacks(view: View) -> Iterator[Notice]:
    listing = f"`{command('callback list', view.agent.name)}`"
    for spec in callbacks.active(view):
        callback = view.ledger.callbacks[spec.id]
        if callback.failure:
            remedy = f"calls reach the agent unchecked until it works again; {listing} shows it"
            yield _failure(view, "callback", spec.id, f"callback {spec.id}: {callback.failure}", remedy)
        if callback.refusal and callback.is_refusing:
            text = f"callback {spec.id} has refused a call: {callback.refusal.cause}"
            yield _failure(view, "signature", spec.id, text, f"{listing} counts them")


def _of_hooks(view: View) -> Iterator[Notice]:
    for hook, queue in view.ledger.owed_to_hooks.items():
        if queue.keeps_failing:
            text = f"hook {tilde(hooks.path_of(view.agent, hook))} keeps failing: {queue.failure}"
            remedy = "mend it, or end it with `exit 0`; its events are kept and tried again for three days"
            yield _failure(view, "hook", hook, text, remedy)


def _of_trouble(view: View, trouble: e.Troubled) -> Notice | None:
    name, agent = trouble.subject, view.agent.name
    match trouble.topic:
        case "timer" if (timer := view.timers.get(name)) and timer.status != "cancelled":
            edit, fire = command("timer edit", agent, name), command("timer fire", agent, name)
            remedy = f"mend the cause, or the timer with `{edit}`, and try it with `{fire}`"
            return _failure(view, "timer", name, f"timer {name}: {trouble.cause}", remedy)
        case "wait" if waiting := polling.with_key(waits.all_waits(view), name):
            text = f"{waiting.work_item or agent} waits for `{one_line(waiting.wait.until)}`, but {trouble.cause}"
            return _failure(view, "wait", name, text, f"tell it with `{command('prompt', agent)} TEXT`")
        case "channel" if name in view.settings.home.channels:
            remedy = f"nothing is lost, and it is tried again; `holon channel test {name}` tries it now"
            return _failure(view, "channel", name, f"channel {name} keeps failing: {trouble.cause}", remedy)
    return None


def _failure(view: View, topic: str, subject: str, text: str, remedy: str) -> Notice:
    name = lasting_id(view.agent.name, topic, subject)
    return Notice(id=name, kind="failure", text=text, remedy=remedy, subject=subject, since=view.now)
