import pytest

from holon.core import entries as e
from holon.core.items import Wait, WorkItem, backlog
from holon.core.questions import Asked, asked_in, asking, waiting_on_you
from holon.core.status import Question

ITEMS = {
    "asks": WorkItem(objective="J", plan_status="needs_input", question="Is it hcb_0123abcd?"),
    "blocked": WorkItem(objective="J", blocked_by="legal", priority=1),
    "finished": WorkItem(objective="J", plan_status="needs_input", state="cancelled"),
    "free": WorkItem(objective="J"),
    "sleeps": WorkItem(objective="J", wait=Wait(wake="external")),
    "waits": WorkItem(objective="J", wait=Wait(wake="operator_input", reason="When?")),
}


def changed(**values):
    return e.Changed(kind="work_item", id="a", values=values, was={})


def command(**keys):
    return e.TaskStarted(id="t", summary="S", argv=["sh", "-c", "git push"], workdir="/w", output_bytes=9, **keys)


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        (changed(plan_status="needs_input", question="Which?", answer=""), Asked("a", "Which?")),
        (changed(plan_status="needs_input"), None),
        (changed(plan_status="ready", question="Which?"), None),
        (e.Seen(kind="work_item", id="a", values={"plan_status": "needs_input", "question": "By hand?"}), None),
        (command(needs_approval=True, work_item="a"), Asked("a", "git push", approval="t")),
        (command(), None),
    ],
)
def test_which_entries_ask(entry, expected):
    assert asked_in(entry) == expected


def test_only_open_items_ask():
    assert asking(ITEMS) == ["asks", "waits"]


def test_approvals_come_first_then_items_in_working_order_and_no_token_shows():
    assert waiting_on_you(ITEMS, backlog(ITEMS, [], 0), [command(needs_approval=True)]) == [
        Question("t", "approval", "May I run this, in /w?\ngit push"),
        Question("blocked", "blocked", "blocked by: legal"),
        Question("asks", "question", "Is it [token hidden]?"),
        Question("waits", "question", "When?"),
    ]
