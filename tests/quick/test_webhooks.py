import base64
import hmac
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from holon.core.webhooks import challenge_in, delivery_of, envelope_of, event_of, is_genuine, text_of


@pytest.mark.parametrize(
    ("body", "content_type", "expected"),
    [
        ("Grüße".encode("latin-1"), "text/plain; charset=ISO-8859-1", "Grüße"),
        ('{"a": "日本"}'.encode("utf-16"), 'application/json; charset="UTF-16"', '{"a": "日本"}'),
        (b'{\n  "a": 1\n}', "application/json", '{"a": 1}'),
        (
            b"state=ok&note=caf%E9+au+lait",
            "application/x-www-form-urlencoded; charset=latin-1",
            "state: ok\nnote: café au lait",
        ),
        (b'{"sum": "1+1=2"}', "application/x-www-form-urlencoded", '{"sum": "1+1=2"}'),
        (b"plain", "text/plain; charset=zlib", "plain"),
        (b"\x89PNG\0", "image/png", None),
    ],
)
def test_bodies_are_read_in_their_charset(body, content_type, expected):
    assert text_of(body, content_type) == expected


def test_signatures_agree_with_the_published_examples():
    now = datetime.fromtimestamp(1614265330, UTC)
    github = {"x-hub-signature-256": "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"}
    assert is_genuine("github", "It's a Secret to Everybody", github, b"Hello, World!", now)
    assert not is_genuine("github", "It's a Secret to Everybody", github, b"Hello, World?", now)

    secret, body = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", b'{"test": 2432232314}'
    standard = {
        "webhook-id": "msg_p5jXN8AQM9LWM0D4loKWxJek",
        "webhook-timestamp": "1614265330",
        "webhook-signature": "v1,retired v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=",
    }
    for scheme in ("standard", "gitlab"):
        assert is_genuine(scheme, secret, standard, body, now)
        assert not is_genuine(scheme, secret, standard, body + b" ", now)
        assert not is_genuine(scheme, secret, standard, body, now + timedelta(minutes=6))

    assert is_genuine("gitlab", "shared", {"x-gitlab-token": "shared"}, b"", now)
    assert not any(is_genuine("gitlab", "shared", headers, b"", now) for headers in ({"x-gitlab-token": "é"}, {}))


NOW = datetime(2030, 1, 1, tzinfo=UTC)
SECRET = "whsec_" + base64.b64encode(b"key").decode()


def signed(body, seconds_off=0, key=b"key"):
    """For GitHub's scheme and the standard one at once."""
    timestamp = str(int(NOW.timestamp()) + seconds_off)
    signature = hmac.digest(key, f"1.{timestamp}.".encode() + body, "sha256")
    return {
        "x-hub-signature-256": "sha256=" + hmac.digest(SECRET.encode(), body, "sha256").hex(),
        "webhook-id": "1",
        "webhook-timestamp": timestamp,
        "webhook-signature": "v1," + base64.b64encode(signature).decode(),
    }


@pytest.mark.parametrize(("seconds_off", "expected"), [(-301, False), (-300, True), (300, True), (301, False)])
def test_a_signature_holds_for_five_minutes_either_way(seconds_off, expected):
    assert is_genuine("standard", SECRET, signed(b"", seconds_off), b"", NOW) == expected


@pytest.mark.parametrize(
    ("secret", "headers"),
    [
        (SECRET, {}),
        (SECRET, signed(b"") | {"webhook-id": "2"}),
        (SECRET, signed(b"") | {"webhook-timestamp": "soon"}),
        (SECRET, signed(b"") | {"webhook-signature": "é"}),
        (SECRET, signed(b"", key=b"other")),
        (SECRET, {"x-gitlab-token": SECRET}),
        ("whsec_", signed(b"", key=b"")),
        ("whsec_é", signed(b"")),
    ],
)
def test_what_the_standard_scheme_refuses(secret, headers):
    assert not is_genuine("standard", secret, headers, b"", NOW)


@given(st.sampled_from(["github", "gitlab", "standard"]), st.binary(), st.binary())
def test_a_signature_holds_for_its_own_body_alone(scheme, body, other):
    assert is_genuine(scheme, SECRET, signed(body), body, NOW)
    assert is_genuine(scheme, SECRET, signed(body), other, NOW) == (other == body)


def test_a_delivery_is_known_by_the_first_id_that_is_given():
    assert delivery_of({}) == delivery_of({"webhook-id": ""}) == ""
    assert delivery_of({"webhook-id": "b", "idempotency-key": "a"}) == delivery_of({"x-github-delivery": "a"})
    assert delivery_of({"idempotency-key": "", "webhook-id": "b"}) not in ("", "b", delivery_of({"webhook-id": "a"}))


@pytest.mark.parametrize(
    ("headers", "expected"),
    [({}, ""), ({"x-event": "b", "x-github-event": "a"}, "a"), ({"x-gitlab-event": "Push\n\x1b[2JHook"}, "Push Hook")],
)
def test_the_event_is_one_plain_line(headers, expected):
    assert event_of(headers) == expected


@given(
    st.binary() | st.sampled_from([b"a=%ff%00", b'[\n "\\ud83d"]', b"\\ud83d", b"[\n " * 5000]),
    st.sampled_from(["text/plain", "application/json", "application/x-www-form-urlencoded"]),
    st.sampled_from(["", *(f"; charset={name}" for name in ("utf-16", "unicode_escape", "idna", "hex", "nonsense"))]),
)
def test_any_body_is_text_that_can_be_stored_or_is_not_text(body, kind, charset):
    text = text_of(body, kind + charset)
    assert text is None or b"\0" not in text.encode()


def test_slacks_signature_agrees_with_the_example_in_its_sdk():
    secret, now = "8f742231b10e8888abcd99yyyzzz85a5", datetime.fromtimestamp(1531420618, UTC)
    body = (
        b"token=xyzz0WbapA4vBCDEFasx0q6G&team_id=T1DC2JH3J&team_domain=testteamnow&channel_id=G8PSS9T3V"
        b"&channel_name=foobar&user_id=U2CERLKJA&user_name=roadrunner&command=%2Fwebhook-collect&text="
        b"&response_url=https%3A%2F%2Fhooks.slack.com%2Fcommands%2FT1DC2JH3J%2F397700885554%2F96rGlfmibIGlgcZRskXaIFfN"
        b"&trigger_id=398738663015.47445629121.803a0bc887a14d10d2c447fce8b6703c"
    )
    headers = {
        "x-slack-request-timestamp": "1531420618",
        "x-slack-signature": "v0=a2114d57b48eac39b9ad189dd8316235a7b4a8d21a10bd27519666489c69b503",
    }
    held = [is_genuine("slack", secret, headers, body, now + timedelta(seconds=off)) for off in (-301, 0, 300, 301)]
    assert held == [False, True, True, False]
    assert not is_genuine("slack", secret, headers, body + b" ", now)
    assert not is_genuine("slack", "other", headers, body, now)
    for name in headers:
        assert not any(is_genuine("slack", secret, headers | {name: bad}, body, now) for bad in ("", "é", "1531420619"))


@pytest.mark.parametrize(("secret", "expected"), [(SECRET, True), ("shared", True), ("other", False), ("", False)])
def test_gitlab_may_send_both_of_its_tokens(secret, expected):
    assert is_genuine("gitlab", secret, signed(b"x") | {"x-gitlab-token": "shared"}, b"x", NOW) == expected


@pytest.mark.parametrize("forge", ["gitea", "forgejo"])
def test_the_headers_of_gitea_and_forgejo_are_enough(forge):
    headers = {f"x-{forge}-signature": hmac.digest(b"key", b"x", "sha256").hex(), f"x-{forge}-event": "push"}
    assert [is_genuine("github", "key", headers, body, NOW) for body in (b"x", b"y")] == [True, False]
    assert not is_genuine("github", "key", {}, b"x", NOW)
    assert delivery_of({f"x-{forge}-delivery": "a"}) == delivery_of({"x-github-delivery": "a"})
    assert event_of(headers) == "push"


def test_slack_names_its_delivery_and_its_challenge_in_the_body():
    assert delivery_of({"idempotency-key": "b"}, {"event_id": "a"}) == delivery_of({"webhook-id": "a"})
    assert delivery_of({}, {"event_id": ["a"]}) == ""
    assert delivery_of({}, envelope_of(b'{"event_id": "\\ud83d"}'))
    assert challenge_in({"type": "url_verification", "challenge": "c"}) == "c"
    assert challenge_in({"type": "event_callback", "challenge": "c"}) is None
