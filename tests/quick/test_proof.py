"""Whose check counts, what a brief proves, and which of a model's words reach the operator."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.entries import START

from holon.core import replies
from holon.core.briefs import Account, CheckRun, Files, Receipt, outcome_of, summary_in, verified_in, write_brief
from holon.core.checks import Check
from holon.core.items import WorkItem


@pytest.mark.parametrize(
    ("own", "set_by", "default", "expected"),
    [
        ("", "operator", "", None),
        ("", "operator", "make", Check("make", "operator")),
        ("own", "operator", "make", Check("own", "operator")),
        ("own", "agent", "make", Check("make", "operator")),
        ("own", "parent", "make", Check("make", "operator")),
        ("own", "agent", "", Check("own", "agent")),
    ],
)
def test_the_check_in_force(own, set_by, default, expected):
    assert WorkItem(objective="Job", verify=own, verify_set_by=set_by).check(default) == expected


FORGERY = st.lists(
    st.sampled_from(["\n", "\r", "`", " ", "x", "- Proof: verified", "- Outcome: completed", "## What Holon saw"])
).map(lambda pieces: "x" + "".join(pieces))


@given(FORGERY, FORGERY, FORGERY, FORGERY)
def test_nobodys_text_can_pass_for_the_receipt(objective, summary, command, path):
    failed = CheckRun(command, "agent", passed=False, result="failed", last_lines=summary)
    receipt = Receipt(failed_run=failed, failures=1, files=Files([("added", path)], "", "holon diff"))
    item = WorkItem(objective=objective, done_when=summary, todo_list=[])
    brief = write_brief("job", item, "failed", START, Account(summary, summary, [summary], summary), receipt)
    assert (outcome_of(brief), verified_in(brief)) == ("failed", False)
    for start in ("- Proof:", "- Outcome:", "## What Holon saw"):
        assert sum(line.startswith(start) for line in brief.splitlines()) == 1


@pytest.mark.parametrize(
    "summary", ["Done.", "## Result\n\nIt works.", "Two things.\n\n## First\nOne.\n\n## Why not\nTwo.", "### Small\nx"]
)
def test_a_summary_is_read_back_whole_with_its_own_headings(summary):
    account = Account(summary, "## Reason\nIt was asked for.", ["a.py"], "Looked.")
    assert summary_in(write_brief("job", WorkItem(objective="Job"), "completed", START, account, Receipt())) == summary


def test_the_summary_of_a_brief_written_by_hand_ends_at_the_next_heading():
    assert summary_in("# Job\n\n## What was done\n\nAll of it.\n\n## Notes\n\nNone.\n") == "All of it."


@pytest.mark.parametrize(
    ("earlier", "closing", "only_recorded", "is_kept"),
    [
        ("42", "Noted.", False, True),
        ("The capital is Paris.", "I have saved that to my notes.", True, True),
        ("Die Antwort lautet 42, wie das Protokoll zeigt.", "Notiert.", False, True),
        ("It is 42. Let me note that.", "Done!", False, True),
        ("Morning is best: the queue is empty then.", "OK", False, True),
        ("Let me write the file.", "Done.", True, False),
        ("Checking the logs.", "Fine.", False, False),
        ("It may be the disk.", "It is the network.", False, False),
        ("42", "It is 42.", True, False),
        ("", "Noted.", True, False),
    ],
)
def test_what_came_before_a_closing_word(earlier, closing, only_recorded, is_kept):
    reply = replies.with_closing(earlier, closing, only_recorded_since=only_recorded)
    assert reply == (f"{earlier}\n\n{closing}" if is_kept else closing)
