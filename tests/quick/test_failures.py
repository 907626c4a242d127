"""Each server's words for the same trouble."""

import json
from datetime import UTC, datetime

import pytest

from holon.providers.failures import of_response


def error(status, message, **details):
    return of_response(status, json.dumps({"error": {"message": message, **details}}))


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (400, "prompt is too long: 9 tokens > 8 maximum"),
        (400, "This model's maximum prompt length is 8 but the request contains 9 tokens."),
        (400, "Please reduce the length of the messages or completion."),
        (400, "Your request exceeded model token limit: 8"),
        (400, "The input token count (9) exceeds the maximum number of tokens allowed (8)."),
        (400, "Range of input length should be [1, 8]"),
        (400, "prompt token count of 9 exceeds the limit of 8"),
        (400, "Current length is 9 while limit is 8"),
        (400, "Input length 9 exceeds the maximum allowed input length of 8 tokens."),
        (400, "Prompt too long"),
        (413, ""),
        (429, "Request too large for m on tokens per min (TPM): Limit 8, Requested 9."),
        (200, "Your input exceeds the context window of this model."),
    ],
)
def test_overflow(status, message):
    assert error(status, message).fault == "overflow"


@pytest.mark.parametrize(
    ("status", "message", "code", "fault"),
    [
        (429, "Rate limit reached on tokens per min. Please reduce the length of the messages.", "", "temporary"),
        (429, "You exceeded your current quota, please check your plan and billing details.", "", "temporary"),
        (429, "You exceeded your current quota.", "insufficient_quota", "credit"),
        (400, "Your credit balance is too low.", "", "credit"),
        (402, "Pay up.", "", "credit"),
        (400, "Please pass a valid API key", "", "key"),
        (400, "API key not valid.", "", "key"),
        (400, "Incorrect API key provided.", "", "key"),
        (200, "No.", "cyber_policy", "declined"),
        (200, "No.", "invalid_prompt", "declined"),
        (200, "No.", "misalignment_policy_violation", "declined"),
        (400, "The response was filtered.", "content_filter", "declined"),
        (403, 'm requires moderation on P. Your input was flagged for "x".', "", "declined"),
        (200, "Something broke.", "server_error", "temporary"),
        (529, "Overloaded", "", "temporary"),
        (400, "Too many tokens, please wait before trying again.", "", "temporary"),
        (
            400,
            "max_completion_tokens must be less than or equal to 8, which is less than the context_window",
            "",
            "lasting",
        ),
        (400, "Unsupported value: 'temperature'", "", "lasting"),
        (404, "No such model.", "", "lasting"),
        (400, "Request contains an invalid argument.", "", "malformed"),
        (200, "It could not be verified.", "invalid_encrypted_content", "malformed"),
    ],
)
def test_other_faults(status, message, code, fault):
    assert error(status, message, code=code).fault == fault


@pytest.mark.parametrize(
    ("message", "details", "seconds"),
    [
        ("Quota.", [{"retryDelay": "34.5s"}], 34.5),
        ("Please try again in 1m23.5s.", [], 83.5),
        ("Please try again in 500ms. Or pay.", [], 0.5),
        ("Please try again in 2h1m.", [], 7260),
        ("Please try again in a moment.", [], None),
    ],
)
def test_a_delay_in_the_body(message, details, seconds):
    assert error(429, message, details=details).retry_after == seconds


def test_a_list_a_string_and_an_upstream_error_all_give_their_message():
    assert str(of_response(400, '[{"error": {"message": "Bad."}}]')) == "answered 400: Bad."
    assert str(of_response(400, '{"code": "x", "error": "Bad."}')) == "answered 400: Bad."
    wrapped = error(400, "Provider returned error", metadata={"raw": "prompt is too long"})
    assert (str(wrapped), wrapped.fault) == ("answered 400: Provider returned error: prompt is too long", "overflow")


@pytest.mark.parametrize(("date", "until"), [("2031-03-01", datetime(2031, 3, 1, tzinfo=UTC)), ("2031-13-01", None)])
def test_a_cap_with_a_date(date, until):
    capped = error(
        400, f"You have reached your specified API usage limits. You will regain access on {date} at 00:00 UTC."
    )
    assert (capped.fault, capped.barred_until) == ("credit", until)
