"""Following the work that a message led to."""

import pytest
from support.entries import add, delivered, message

from holon.core import entries as e
from holon.core.items import Wait
from holon.core.jobs import Job
from holon.core.ledger import Ledger
from holon.core.trail import Trail

JOB = Job("mine")
BEGIN, END = e.TurnStarted(job=JOB), e.TurnEnded(reply="Done.")
WAIT = e.AgentWaits(wait=Wait(wake="external"), job=JOB)
READ = [BEGIN, delivered("m")]
RELEASED = [*READ, WAIT, END, e.AgentWaits(job=JOB)]


def follow(trail, *entries):
    ledger = Ledger()
    for entry in entries:
        trail.add(add(ledger, entry), ledger)
    return trail


def of_a_message(*entries):
    return follow(Trail(message="m", job=JOB), message("m"), *entries)


@pytest.mark.parametrize(
    ("entries", "flags", "reply"),
    [
        ([], {"is_under_way"}, ""),
        ([BEGIN, delivered("other"), END], {"is_under_way"}, ""),
        (READ, {"is_under_way"}, ""),
        ([*READ, END], set(), "Done."),
        ([*READ, END, BEGIN, delivered("other"), e.TurnEnded(reply="Other.")], set(), "Done."),
        ([*READ, e.TurnEnded(aborted=True)], {"is_aborted"}, ""),
        ([e.Withdrawn(messages=["m"])], {"is_aborted"}, ""),
        ([e.Withdrawn(messages=["other"])], {"is_under_way"}, ""),
        ([*READ, WAIT, END], {"is_waiting"}, "Done."),
        ([*READ, e.AgentWaits(wait=WAIT.wait), END], set(), "Done."),
        ([*READ, WAIT, END, e.AgentWaits()], {"is_waiting"}, "Done."),
        ([*READ, WAIT, END, e.AgentWaits(job=JOB, dropped=True)], {"is_aborted"}, "Done."),
        (RELEASED, {"is_under_way"}, "Done."),
        ([*RELEASED, e.TurnStarted(), delivered(), e.TurnEnded(reply="Other.")], {"is_under_way"}, "Done."),
        ([*RELEASED, BEGIN, delivered(), e.TurnEnded(reply="Later.")], set(), "Later."),
    ],
)
def test_how_far_a_message_has_come(entries, flags, reply):
    trail = of_a_message(*entries)
    assert {flag for flag in ("is_under_way", "is_waiting", "is_aborted") if getattr(trail, flag)} == flags
    assert trail.reply == reply


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        (READ, ""),
        ([e.TurnStarted(work_item="a"), delivered("m")], "a"),
        ([*READ, e.Picked(work_item="a"), e.Picked(work_item="b"), e.Picked(work_item="a")], "ab"),
        ([*READ, END, BEGIN, e.Picked(work_item="a")], ""),
        ([*READ, e.Picked(work_item="a"), END, e.TurnStarted(work_item="a"), e.Picked(work_item="b")], "ab"),
    ],
)
def test_a_message_takes_on_the_items_of_its_turns(entries, expected):
    assert of_a_message(*entries).work_items == list(expected)


def test_the_trail_of_an_item_keeps_to_that_item():
    trail = follow(Trail("a"), e.TurnStarted(work_item="a"), e.Picked(work_item="b"), END, e.TurnStarted(work_item="b"))
    assert (trail.work_items, trail.reply, trail.is_under_way) == (["a"], "Done.", False)


@pytest.mark.parametrize(
    ("kind", "old", "expected"), [("work_item", "a", "new"), ("work_item", "b", "a"), ("timer", "a", "a")]
)
def test_a_trail_follows_its_item_to_a_new_name(kind, old, expected):
    assert follow(Trail("a"), e.Renamed(kind=kind, old=old, new="new")).work_items == [expected]
