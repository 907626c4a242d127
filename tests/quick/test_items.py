"""Which WorkItems may run."""

from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from holon.core.errors import InvalidError
from holon.core.items import Readiness, Wait, WorkItem, backlog, cycle_through, in_order, readiness

NAMES = list("abcde")
CI = Wait(wake="external", reason="CI")


def item(**keys):
    return WorkItem(objective="Job", **keys)


def on(*names, **keys):
    return item(depends_on=list(names), **keys)


def runnable(found):
    return [name for name, one in found.items() if one.status == "runnable"]


def boards_of(items):
    return st.fixed_dictionaries(dict.fromkeys(NAMES, items))


dependencies = st.lists(st.sampled_from(NAMES), max_size=2, unique=True)
plain_boards = boards_of(st.builds(item, depends_on=dependencies, priority=st.integers(0, 2)))
boards = boards_of(
    st.builds(
        item,
        state=st.sampled_from(["open", "open", "open", "completed", "failed", "cancelled"]),
        plan_status=st.sampled_from(["draft", "ready", "ready", "needs_input"]),
        priority=st.integers(0, 2),
        depends_on=st.lists(st.sampled_from([*NAMES, "gone"]), max_size=2, unique=True),
        blocked_by=st.sampled_from(["", "", "", "legal"]),
        wait=st.sampled_from([None, None, None, CI]),
    )
)
started_items = st.sets(st.sampled_from(NAMES))


@pytest.mark.parametrize(
    ("keys", "status", "reason"),
    [
        ({}, "runnable", ""),
        ({"plan_status": "ready"}, "runnable", ""),
        ({"blocked_by": " \n"}, "runnable", ""),
        ({"question": "Answered long ago?"}, "runnable", ""),
        ({"state": "completed"}, "finished", ""),
        ({"state": "failed"}, "finished", ""),
        ({"state": "cancelled"}, "finished", ""),
        ({"plan_status": "needs_input"}, "waiting_on_you", "How should I go on?"),
        ({"plan_status": "needs_input", "question": "Which?"}, "waiting_on_you", "Which?"),
        ({"wait": Wait(wake="operator_input", reason="Why?")}, "waiting_on_you", "Why?"),
        ({"wait": Wait(wake="operator_input", reason="Why?"), "question": "Which?"}, "waiting_on_you", "Which?"),
        ({"blocked_by": "legal"}, "waiting_on_you", "blocked by: legal"),
        ({"wait": Wait(wake="task_result", resource="t1", reason="the\nbuild")}, "waiting", "task t1: the build"),
        ({"wait": Wait(wake="timer", resource="tea")}, "waiting", "timer tea"),
        ({"wait": CI}, "waiting", "an outside event: CI"),
    ],
)
def test_an_item_alone(keys, status, reason):
    assert readiness("a", {"a": item(**keys)}) == Readiness(status, reason)


@pytest.mark.parametrize(
    ("others", "expected"),
    [
        ({"b": item(state="completed")}, Readiness("runnable")),
        ({"b": item()}, Readiness("waiting", "depends on b", ["b"])),
        ({}, Readiness("waiting_on_you", "depends on b, which is missing or unreadable")),
        ({"b": item(state="failed")}, Readiness("waiting_on_you", "depends on b, which ended as failed")),
        ({"b": item(state="cancelled")}, Readiness("waiting_on_you", "depends on b, which ended as cancelled")),
        ({"b": on("a")}, Readiness("waiting_on_you", "depends on itself: a -> b -> a")),
        ({"b": on("c"), "c": on("a")}, Readiness("waiting_on_you", "depends on itself: a -> b -> c -> a")),
        # A finished item breaks a cycle.
        ({"b": on("a", state="completed")}, Readiness("runnable")),
        # Trouble further on is reported once, by the item that has it.
        ({"b": on("gone")}, Readiness("waiting", "depends on b", ["b"])),
        ({"b": on("c"), "c": on("b")}, Readiness("waiting", "depends on b", ["b"])),
    ],
)
def test_an_item_that_depends_on_another(others, expected):
    assert readiness("a", {"a": on("b"), **others}) == expected


def test_only_the_unfinished_dependencies_are_named():
    items = {"a": on("d", "c", "b"), "b": item(), "c": item(state="completed"), "d": item()}
    assert readiness("a", items) == Readiness("waiting", "depends on d, b", ["d", "b"])


def test_each_hold_hides_those_after_it():
    holds = [
        ({"state": "failed"}, ""),
        ({"plan_status": "needs_input"}, "How should I go on?"),
        ({"blocked_by": "legal"}, "blocked by: legal"),
        ({"depends_on": ["b", "gone"]}, "depends on gone, which is missing or unreadable"),
        ({"wait": Wait(wake="external")}, "an outside event"),
        ({"depends_on": ["b"]}, "depends on b"),
    ]
    keys = {}
    for hold, reason in reversed(holds):
        keys |= hold
        assert readiness("a", {"a": item(**keys), "b": item()}).reason == reason


@pytest.mark.parametrize("objective", ["", " \n"])
def test_an_item_needs_an_objective(objective):
    with pytest.raises(InvalidError, match="objective is empty"):
        WorkItem(objective=objective)


def test_the_order_is_by_priority_and_then_by_name():
    assert in_order({"c": item(), "a": item(priority=51), "b": item(), "d": item(priority=-1)}) == list("dbca")


@pytest.mark.parametrize(
    ("items", "started", "most", "expected"),
    [
        ({"a": item(), "b": item()}, "a", 0, "ab"),
        ({"a": item(), "b": item()}, "", 1, "ab"),
        ({"a": item(), "b": item()}, "a", 1, "a"),
        ({"a": item(), "b": item()}, "a", 2, "ab"),
        ({"a": item(), "b": item(), "c": item()}, "ab", 1, "ab"),
        ({"a": item(), "b": item(priority=1)}, "a", 1, "a"),
        ({"a": item(wait=CI), "b": item()}, "", 1, ""),
        ({"a": item(state="completed"), "b": item()}, "a", 1, "b"),
        ({"a": on("b"), "b": on("c"), "c": item(), "d": item()}, "a", 1, "c"),
        ({"a": on("b"), "b": on("c", state="completed"), "d": item()}, "a", 1, "a"),
    ],
)
def test_max_active_items_holds_back_new_work(items, started, most, expected):
    assert runnable(backlog(items, set(started), most)) == list(expected)


def test_an_item_that_is_held_back_says_by_what():
    held = backlog({"a": item(), "b": item(wait=CI), "c": item()}, {"a"}, 2)["c"]
    assert held == Readiness("waiting", "held back by max_active_items until a, b ends", ["a", "b"])


@given(boards)
def test_an_item_runs_exactly_when_nothing_holds_it(items):
    completed = {name for name, one in items.items() if one.state == "completed"}
    for name, one in items.items():
        is_held = one.plan_status == "needs_input" or one.blocked_by or one.wait or set(one.depends_on) - completed
        found = readiness(name, items)
        assert (found.status == "runnable") == (one.state == "open" and not is_held)
        assert bool(found.reason) == found.status.startswith("waiting")


@given(plain_boards)
def test_cycles_are_found_as_by_the_standard_library_and_are_real(items):
    cycles = {name: cycle for name in items if (cycle := cycle_through(name, items))}
    try:
        TopologicalSorter({name: one.depends_on for name, one in items.items()}).prepare()
    except CycleError as error:
        assert set(error.args[1]) <= set(cycles)
    else:
        assert cycles == {}
    for name, cycle in cycles.items():
        assert cycle[0] == cycle[-1] == name
        assert all(later in items[earlier].depends_on for earlier, later in pairwise(cycle))


@given(boards, started_items, st.integers(0, 3))
def test_the_backlog_has_each_open_item_in_order_and_the_limit_only_delays_new_ones(items, started, most):
    found = backlog(items, started, most)
    assert list(found) == [name for name in in_order(items) if items[name].state == "open"]
    assert list(backlog(dict(reversed(items.items())), started, most)) == list(found)
    for name, one in found.items():
        if one != (own := readiness(name, items)):
            assert (own.status, one.status) == ("runnable", "waiting")
            assert name not in started and 0 < most <= len(one.behind)


@given(plain_boards, started_items, st.integers(0, 3))
def test_work_never_stalls_without_telling_the_operator(items, started, most):
    while names := runnable(found := backlog(items, started, most)):
        items = items | {names[0]: item(state="completed")}
    assert not found or any(one.status == "waiting_on_you" for one in found.values())
