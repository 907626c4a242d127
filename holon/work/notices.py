"""Raising and clearing notices. That is part of the change that gives the cause, so no crash comes between them."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from holon.core import entries as e
from holon.core.briefs import summary_in, verified_in
from holon.core.callback_tokens import hidden
from holon.core.notices import Notice, NoticeKind, command, notice_id, urgency
from holon.core.text import one_line
from holon.home.layout import tilde
from holon.home.store import Change, View
from holon.work import causes, hooks, outbox

NEWS_LASTS = timedelta(days=1)


def review(change: Change, start: int = 0) -> None:
    """For the entries of this change from `start` on, and for the causes as they stand now."""
    if change.agent.is_ephemeral:  # its only audience is the command that runs it
        return
    for entry in change.entries[start:]:
        outbox.post_event(change, entry)
        if (notice := _of_event(change, entry)) and notice.id not in change.ledger.notices.standing:
            change.record(raised := e.Raised(notice=notice))
            outbox.post_notice_of_event(change, raised, entry)
    standing, present = change.ledger.notices.standing, causes.of_agent(change, change.ledger.files.problems)
    if gone := [name for name, one in standing.items() if one.has_cause and not _lasts(change, one.notice, present)]:
        change.record(e.Cleared(notices=gone))
    for notice in present.values():
        if notice.id not in standing:
            is_old = _is_from_an_earlier_holon(change, notice)
            raised = e.Raised(notice=_as_shown(_with_age(change, notice) if is_old else notice), has_cause=True)
            change.record(raised)
            outbox.post_notice(change, raised, to_hooks=not is_old)


def shown(view: View, problems: Sequence[str]) -> list[Notice]:
    """With the causes that no wake has seen yet, and without those that have gone since the last."""
    standing = view.ledger.notices.standing
    found = [one.notice for one in standing.values() if not (one.has_cause or one.notice.has_lapsed(view.now))]
    for notice in causes.of_agent(view, problems).values():
        if (raised := standing.get(notice.id)) is None:
            found.append(_with_age(view, notice))
        elif not raised.is_acknowledged:
            found.append(replace(notice, since=raised.notice.since))
    return sorted(map(_as_shown, found), key=urgency)


def still_asked(view: View, name: str, seq: int) -> Notice | None:
    """The notice that was raised at `seq`, unless it has been settled since, even if it was then raised again."""
    raised = view.ledger.notices.standing.get(name)
    if raised is None or raised.seq != seq:
        return None
    return causes.of_agent(view, ()).get(name, raised.notice)


def note_problems(change: Change, problems: list[str]) -> None:
    if problems != change.ledger.files.problems:
        change.record(e.Problems(problems=problems))


def _lasts(view: View, notice: Notice, present: dict[str, Notice]) -> bool:
    """A file that cannot be read for a while has neither answered its question nor mended its check."""
    return notice.id in present or notice.subject in view.items.unreadable or notice.subject in view.timers.unreadable


def _is_from_an_earlier_holon(change: Change, notice: Notice) -> bool:
    """One that raised no notices, but ran the hooks. Any other cause is raised by the change that brings it."""
    if notice.kind == "question":
        edits = (entry for entry in change.entries if isinstance(entry, e.Created | e.Changed | e.Seen))
        return all(entry.id != notice.subject for entry in edits)
    return notice.since < (change.entries[0].at if change.entries else change.now)


def _with_age(view: View, notice: Notice) -> Notice:
    if notice.kind in ("question", "blocked"):
        with suppress(OSError):
            saved = datetime.fromtimestamp(view.items.path(notice.subject).stat().st_mtime, UTC)
            return replace(notice, since=min(saved, view.now))
    return notice


def _as_shown(notice: Notice) -> Notice:
    return replace(notice, text=hidden(notice.text))


def _of_event(change: Change, entry: e.Entry) -> Notice | None:
    def notice(kind: NoticeKind, text: str, remedy: str = "", subject: str = "", *, lapses: bool = False) -> Notice:
        name, until = notice_id(entry.seq, entry.at), entry.at + NEWS_LASTS if lapses else None
        return Notice(
            id=name, kind=kind, text=hidden(text), remedy=remedy, subject=subject, since=entry.at, until=until
        )

    agent = change.agent
    match entry:
        case e.Briefed() if _is_news(change, entry):
            item, summary = entry.work_item, one_line(summary_in(entry.text), 300)
            brief = tilde(agent.brief(item))
            if entry.outcome == "failed":
                remedy = f"read {brief}; `{command('work-item reopen', agent.name, item)}` tries again"
                return notice("failure", f"{item} has failed: {summary}", remedy, item)
            proof = "verified" if verified_in(entry.text) else "not verified"
            return notice("brief", f"{item} is completed, {proof}: {summary}", f"read {brief}", item, lapses=True)
        case e.JobEnded() if entry.failure:
            return notice("failure", entry.failure)
        case e.Damaged():
            return notice("failure", entry.text)
        case e.NearLimit():
            return notice("warning", entry.text, lapses=True)
        case e.OrdersAppeared():
            return notice("warning", str(entry))
        case e.HookEnded(given_up=[_, *_]):
            text = f"hook {tilde(hooks.path_of(agent, entry.hook))} has missed events for good: {entry.failure}"
            remedy = f"mend it, or end it with `exit 0`; `{command('tail', agent.name)}` shows what it has missed"
            return replace(notice("failure", text, remedy, entry.hook), id=notice_id(agent.name, "missed", entry.hook))
    return None


def _is_news(change: Change, entry: e.Briefed) -> bool:
    """The operator knows what they have ended themselves, and a child reports to its parent."""
    is_childs_job = change.settings.agent.parent and entry.work_item == change.agent.name
    return entry.outcome != "cancelled" and change.actor.kind != "operator" and not is_childs_job
