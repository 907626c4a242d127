import json
from urllib.parse import urlencode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from holon.core.webhook_events import is_wanted, patterns_in

CLOSED = {"x-github-event": "pull_request"}, {"action": "closed", "type": "other"}
REVIEW = {"x-github-event": "pull_request_review"}, {"action": "submitted"}
PING = {"x-github-event": "ping"}, {"zen": "Z"}
LABEL = {"x-gitea-event": "issues", "x-gitea-event-type": "issue_label"}, {"action": "label_updated"}
MERGE = (
    {"x-gitlab-event": "Merge Request Hook"},
    {"object_kind": "merge_request", "object_attributes": {"action": "merge"}},
)
PIPELINE = {"x-gitlab-event": "Pipeline Hook"}, {"object_kind": "pipeline", "object_attributes": {"status": "failed"}}
JOB = {"x-gitlab-event": "Job Hook"}, {"object_kind": "build", "build_status": "failed"}
INVOICE = {"webhook-id": "1"}, {"type": "invoice.payment.failed"}
SLACK = {}, {"type": "event_callback", "event": {"type": "message", "channel_type": "channel", "subtype": "file_share"}}
NAMELESS = {}, {"text": "push"}


@pytest.mark.parametrize(
    ("call", "matching", "others"),
    [
        (CLOSED, "pull_request,pull_request.closed,Pull_Request.CLOSED,pull*,*.closed", "pull,closed,other,*.opened"),
        (REVIEW, "pull_request*,pull_request_review.*", "pull_request,pull_request.*"),
        (PING, "ping,PING", "*,p*,push"),
        (LABEL, "issues,issues.label_updated,issue_label", "issue,issues.opened"),
        (MERGE, "Merge Request Hook,merge_request,merge_request.merge", "merge,merge_request.close,Push Hook"),
        (PIPELINE, "pipeline,pipeline.failed", "pipeline.success"),
        (JOB, "job.failed,build,job hook", "job.success"),
        (INVOICE, "invoice,invoice.payment,invoice.*.failed", "payment,invoice.paid,inv"),
        (SLACK, "message,message.channels,message.file_share", "message.im,app_mention,event_callback"),
        (NAMELESS, "*", "push,["),
    ],
)
def test_events_match_as_people_write_them(call, matching, others):
    headers, body = call[0], json.dumps(call[1]).encode()
    everything = patterns_in([matching, others])
    assert [one for one in everything if is_wanted([one], headers, body)] == matching.split(",")
    assert is_wanted(everything, headers, body)
    assert is_wanted([], headers, body) == (call is not PING)


def test_the_action_is_found_in_a_form():
    body = urlencode({"payload": '{"title": "a & b", "action": "closed"}'}).encode()
    assert [is_wanted([f"*.{action}"], CLOSED[0], body) for action in ("closed", "opened")] == [True, False]


def test_a_list_may_be_written_loosely():
    assert patterns_in([" a, b c,,", "Tag  Push Hook,a", ""]) == ["a", "b", "c", "Tag Push Hook"]


@given(
    st.binary()
    | st.sampled_from([b"[" * 100_000, b"[1]", b"payload=%ff", b'{"action": {}, "type": 1, "object_kind": []}'])
    | st.just(b'{"type": "event_callback", "event": "x"}')
)
def test_a_header_names_the_event_whatever_the_body(body):
    assert is_wanted(["pull_request"], CLOSED[0], body)
    assert not is_wanted(["pull_request"], {}, body)
