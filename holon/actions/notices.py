"""Dismissing notices, and replying to one that asks something."""

from collections.abc import Sequence

from holon.actions import approvals
from holon.core import verdicts
from holon.core.actors import RUNTIME, Actor
from holon.core.entries import Acknowledged
from holon.core.errors import HolonError, InvalidError, not_found
from holon.core.notices import Notice
from holon.core.records import Values
from holon.home.layout import Agent
from holon.home.store import Change, Store, View
from holon.views import problems
from holon.work import notices, prompts, troubles
from holon.work.changes import changing, once
from holon.work.enclosures import Upload

STALE = "That has been settled already, or is no longer asked, so your reply has changed nothing."


def acknowledge(actor: Actor, agents: Sequence[Agent], wanted: str | None) -> list[tuple[str, Notice]]:
    """`wanted` begins the id of a notice or of its subject. Without it, all that asks nothing is dismissed.

    An agent that cannot be read does not hold up the others. Its error is raised only if nothing was dismissed.
    """
    actor.require_operator("dismiss a notice")
    dismissed: list[tuple[str, Notice]] = []
    errors: list[HolonError | OSError] = []
    for store in map(Store, agents):
        try:
            chosen = _chosen(store.view(), wanted)
        except (HolonError, OSError) as error:
            errors.append(error)
            continue
        if chosen:
            with changing(store, actor) as change:
                notices.note_problems(change, problems.in_words(change))
                notices.review(change, len(change.entries))  # no wake may have raised it yet
                chosen = _chosen(change, wanted)
                change.record(Acknowledged(notices=[notice.id for notice in chosen]))
            dismissed += [(store.agent.name, notice) for notice in chosen]
    if errors and not dismissed:
        raise errors[0]
    if wanted is not None and not dismissed:
        raise not_found("notice", wanted, (), "`holon status` shows which can be dismissed")
    return dismissed


def _chosen(view: View, wanted: str | None) -> list[Notice]:
    shown = notices.shown(view, problems.in_words(view))
    if wanted is None:
        return [notice for notice in shown if not notice.is_waiting]
    if not wanted:  # which every id begins with
        return []
    exact = [notice for notice in shown if wanted in (notice.id, notice.subject)]
    return exact or [notice for notice in shown if notice.id.startswith(wanted) or notice.subject.startswith(wanted)]


def reply(actor: Actor, store: Store, name: str, seq: int, text: str, uploads: Sequence[Upload], key: str) -> str:
    """To the notice that was raised at `seq`, and to no other. Gives what to tell the operator, each time the same."""

    def settle(change: Change) -> Values:
        notice = notices.still_asked(change, name, seq)
        return {"told": _settle(change, notice, text, uploads) if notice else STALE}

    with changing(store, actor) as change:
        return str(once(change, key, settle).get("told", "Passed on."))


def reply_to_shown(actor: Actor, store: Store, name: str, seq: int, text: str, key: str | None = None) -> str:
    """For one who has looked at the notice, and not been sent it: `seq` is 0 if it had not been raised by then."""

    def settle(change: Change) -> Values:
        raised = change.ledger.notices.standing.get(name)
        notice = notices.still_asked(change, name, seq or raised.seq) if raised else None
        if notice is None or not notice.is_waiting:
            raise HolonError(STALE)
        if notice.kind == "approval" and verdicts.verdict_in(text) is None:
            raise InvalidError('a command needs "approve" or "deny"; a reason may follow "deny"')
        return {"told": _settle(change, notice, text, ())}

    with changing(store, actor) as change:
        actor.require_operator("reply to a notice")
        notices.review(change, len(change.entries))  # no wake may have raised it yet
        return str(once(change, key, settle)["told"])


def _settle(change: Change, notice: Notice, text: str, uploads: Sequence[Upload]) -> str:
    if notice.kind != "approval":
        prompts.prompt(change, text, work_item=notice.subject, uploads=uploads)
        return f"That answers {notice.subject}." if notice.kind == "question" else f"Passed on, for {notice.subject}."
    if (verdict := verdicts.verdict_in(text)) is None:
        return 'That is neither "approve" nor "deny", so the command still waits. A reason may follow "deny".'
    approvals.decide(change, notice.subject, approve=verdict.approves, reason=verdict.reason)
    return f"{'Approved' if verdict.approves else 'Denied'} {notice.subject}."


def report_channel(agent: Agent, channel: str, failure: str) -> None:
    """With "" for `failure`, it works again."""
    with changing(Store(agent), RUNTIME) as change:
        troubles.note(change, "channel", channel, failure)
