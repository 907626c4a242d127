"""Reading a webhook: whether it is genuine, which delivery it is, and what it says. Header names are in lower case."""

import base64
import binascii
import hashlib
import hmac
import json
import re
from collections.abc import Mapping
from datetime import datetime
from urllib.parse import parse_qsl, unquote_to_bytes

from holon.core.entries import Signature
from holon.core.records import Values
from holon.core.text import decode, one_line, storable

Headers = Mapping[str, str]

_DELIVERY_HEADERS = ("idempotency-key", "x-github-delivery", "webhook-id", "x-gitea-delivery", "x-forgejo-delivery")
_EVENT_HEADERS = (
    *("x-github-event", "x-gitlab-event", "x-gitea-event", "x-forgejo-event"),
    *("x-event-key", "x-event-type", "x-event"),
)
# Gitea and Forgejo sign as GitHub does, but write no "sha256=" in their own headers.
_BODY_SIGNATURES = {"x-hub-signature-256": "sha256=", "x-gitea-signature": "", "x-forgejo-signature": ""}
_TOLERANCE_SECONDS = 300
DECODED_BYTES = 1024 * 1024


def delivery_of(headers: Headers, slack_envelope: Values | None = None) -> str:
    """A digest of the sender's id for this delivery, or "" if it gave none. Slack gives it in the body."""
    ids = [text_in(slack_envelope or {}, "event_id"), *map(headers.get, _DELIVERY_HEADERS)]
    given = next(filter(None, ids), None)
    return hashlib.sha256(given.encode()).hexdigest()[:20] if given else ""


def event_of(headers: Headers) -> str:
    return one_line(next(filter(None, map(headers.get, _EVENT_HEADERS)), ""))


def envelope_of(body: bytes) -> Values:
    """The JSON object in a body, or an empty one. GitHub and Gitea can send it as the field `payload` of a form."""
    if body.startswith(b"payload="):
        body = unquote_to_bytes(body.removeprefix(b"payload=").partition(b"&")[0].replace(b"+", b" "))
    try:
        parsed = json.loads(body)
    except (ValueError, RecursionError):
        return {}
    return parsed if isinstance(parsed, dict) else {}


def text_in(envelope: Values, *path: str) -> str:
    """The string under these keys, or "" if there is anything else."""
    found: object = envelope
    for key in path:
        found = found.get(key) if isinstance(found, dict) else None
    return storable(found) if isinstance(found, str) else ""


def challenge_in(slack_envelope: Values) -> str | None:
    """What Slack wants to have sent back, when it tries a new URL."""
    return text_in(slack_envelope, "challenge") if slack_envelope.get("type") == "url_verification" else None


def is_genuine(scheme: Signature, secret: str, headers: Headers, body: bytes, now: datetime) -> bool:
    match scheme:
        case "github":
            digest = hmac.digest(secret.encode(), body, "sha256").hex()
            return any(_same(headers.get(name, ""), prefix + digest) for name, prefix in _BODY_SIGNATURES.items())
        case "gitlab":  # it may send a secret token, a signature or both, and `secret` is the key to only one
            has_token = "x-gitlab-token" in headers and _same(headers["x-gitlab-token"], secret)
            return has_token or _has_standard_signature(secret, headers, body, now)
        case "slack":
            return _has_slack_signature(secret, headers, body, now)
        case "standard":
            return _has_standard_signature(secret, headers, body, now)


def _has_slack_signature(secret: str, headers: Headers, body: bytes, now: datetime) -> bool:
    if not _is_recent(timestamp := headers.get("x-slack-request-timestamp", ""), now):
        return False
    digest = hmac.digest(secret.encode(), f"v0:{timestamp}:".encode() + body, "sha256").hex()
    return _same(headers.get("x-slack-signature", ""), f"v0={digest}")


def _has_standard_signature(secret: str, headers: Headers, body: bytes, now: datetime) -> bool:
    if not _is_recent(timestamp := headers.get("webhook-timestamp", ""), now):
        return False
    try:
        key = base64.b64decode(secret.removeprefix("whsec_") + "==")
    except (binascii.Error, ValueError):
        return False
    signed = f"{headers.get('webhook-id', '')}.{timestamp}.".encode() + body
    expected = "v1," + base64.b64encode(hmac.digest(key, signed, "sha256")).decode()
    return bool(key) and any(_same(given, expected) for given in headers.get("webhook-signature", "").split())


def _is_recent(timestamp: str, now: datetime) -> bool:
    return bool(re.fullmatch(r"[0-9]{1,12}", timestamp)) and abs(int(timestamp) - now.timestamp()) <= _TOLERANCE_SECONDS


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(), expected.encode())


def text_of(body: bytes, content_type: str) -> str | None:
    """The body, or the two ends of a very long one, as text. None if it is not text."""
    if len(body) > DECODED_BYTES:  # cut at multiples of four, which splits no unit of UTF-16 or UTF-32
        body = body[: DECODED_BYTES // 2] + body[(len(body) - DECODED_BYTES // 2) // 4 * 4 :]
    declared = re.search(r"charset=[\"']?([\w.:-]{1,40})", content_type, re.IGNORECASE)
    charset = declared[1] if declared else "utf-8"
    try:
        text = body.decode(charset, "replace") if declared else decode(body)
    except (LookupError, ValueError):
        charset, text = "utf-8", decode(body)
    # `curl -d` calls anything a form, so it must also look like one.
    if is_form(content_type) and re.fullmatch(r"[\w.%\[\]+*~:-]+=\S*\s*", text):
        fields = parse_qsl(text.strip(), keep_blank_values=True, encoding=charset, errors="replace")
        text = "\n".join(f"{name}: {value}" for name, value in fields)
    elif "json" in content_type.lower():
        text = _compact(text)
    return None if "\0" in text else storable(text).removeprefix("\ufeff")


def is_form(content_type: str) -> bool:
    return "x-www-form-urlencoded" in content_type.lower()


def ends_of(text: str, limit: int) -> str:
    """As much of the end as of the start, since a body states its outcome as often last as first."""
    return text if len(text) <= limit else f"{text[: limit // 2]}\n[… the middle is omitted …]\n{text[-limit // 2 :]}"


def _compact(text: str) -> str:
    """Indentation would use up the part that the model is shown."""
    try:
        return json.dumps(json.loads(text), ensure_ascii=False) if "\n " in text else text
    except (ValueError, RecursionError):
        return text
