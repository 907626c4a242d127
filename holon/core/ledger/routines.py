"""Recurring work. The history holds one round of each, and a short list holds what earlier rounds have reported."""

import re
from collections import Counter
from datetime import datetime

from holon.core import entries as e
from holon.core import novelty
from holon.core.ledger import history as histories
from holon.core.ledger.parts import Part, remember
from holon.core.ledger.turn import Turn
from holon.core.text import clip, one_line

MOST_ROUTINES = 100
MOST_REPORTS = 12
LONGEST_REPORT = 4000  # for a routine's latest
LONGEST_EARLIER_REPORT = 400


class Round(Part):
    """The turn that stands for a routine: its first, or the latest that had something new."""

    first: int  # a `seq`
    last: int
    looks: list[int]  # a mark for each thing that it looked at or did
    report: int  # a mark of the routine's latest report
    has_lasted: bool = False  # through a later round
    is_buried: bool = False  # under other work, whose place in the provider's cache would go with it


class Report(Part):
    routine: str
    seq: int  # of the reply
    at: datetime
    text: str


class Routines(Part):
    rounds: dict[str, Round] = {}
    reports: list[Report] = []


def fold(routines: Routines, entry: e.Entry, turn: Turn | None, history: list[e.History]) -> None:
    match entry:
        case e.TurnEnded() if turn and entry.routine:
            _add_round(routines, entry, turn, history)
        case e.TurnEnded() if turn and not (turn.job and turn.job.fresh):
            for one in routines.rounds.values():
                one.is_buried = True
        case e.HistoryReset() | e.Declined(clears_history=True):
            routines.rounds, routines.reports = {}, []


def _add_round(routines: Routines, ended: e.TurnEnded, turn: Turn, history: list[e.History]) -> None:
    calls = [call for one in history if one.seq > turn.id and isinstance(one, e.Reply) for call in one.calls]
    summaries = [str(call.arguments.get("summary", "")) for call in calls if call.name == "CompleteWorkItem"]
    report = "" if ended.silent else ended.reply or " ".join(summaries)
    earlier = routines.rounds.get(ended.routine, Round(0, -1, [], 0))
    is_news = bool(report) and novelty.mark(report) != earlier.report
    is_there = any(earlier.first <= one.seq <= earlier.last for one in history)
    looks = _looks(calls, turn)
    if not is_news and looks <= set(earlier.looks if is_there else ()):
        histories.drop(history, turn.id, ended.seq)
        earlier.has_lasted = True
        return
    # While an item is open, a round that did something else may have been a stage of its work.
    is_outdated = not turn.work_item or bool(turn.ended_item) or looks >= set(earlier.looks)
    if is_there and is_outdated and not earlier.is_buried:
        histories.drop(history, earlier.first, earlier.last)
    latest = Round(turn.id, ended.seq, sorted(looks), novelty.mark(report) if report else earlier.report)
    remember(routines.rounds, ended.routine, latest, MOST_ROUTINES)
    if is_news:
        _add_report(routines.reports, Report(ended.routine, turn.step.seq, ended.at, clip(report, LONGEST_REPORT)))


def _looks(calls: list[e.ToolCall], turn: Turn) -> set[int]:
    """A round that has seen something new stays, even if silent: the next one may need to compare."""
    looks = {novelty.mark(call.name, sorted(call.arguments.items())) for call in calls if call.name != "WaitFor"}
    has_check_output = any("\n" in message.text for message in turn.given.messages)
    return looks | {novelty.mark("check")} if has_check_output else looks


def _add_report(reports: list[Report], report: Report) -> None:
    """When there are too many, the oldest of the commonest sort goes, so that "all is well" crowds out no alarm."""
    reports[:] = [one for one in reports if (one.routine, one.text) != (report.routine, report.text)] + [report]
    for one in reports[:-1]:
        if one.routine == report.routine:
            one.text = one_line(one.text, LONGEST_EARLIER_REPORT)
    if len(reports) > MOST_REPORTS:
        sorts, owners = Counter(map(_sort_of, reports)), Counter(one.routine for one in reports)
        reports.remove(max(reports, key=lambda one: (sorts[_sort_of(one)], owners[one.routine])))


def _sort_of(report: Report) -> tuple[str, str]:
    return report.routine, re.sub(r"\d+", "", report.text)
