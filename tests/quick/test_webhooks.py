from datetime import UTC, datetime, timedelta

import pytest

from holon.core.webhooks import is_genuine, text_of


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
