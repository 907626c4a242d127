"""Reading a webhook: whether it is genuine, which delivery it is, and what it says. Header names are in lower case."""

import base64
import binascii
import hashlib
import hmac
import json
import re
from collections.abc import Mapping
from datetime import datetime
from urllib.parse import parse_qsl

from holon.core.entries import Signature
from holon.core.text import decode, one_line, storable

Headers = Mapping[str, str]

_DELIVERY_HEADERS = ("idempotency-key", "x-github-delivery", "webhook-id")
_EVENT_HEADERS = ("x-github-event", "x-gitlab-event", "x-gitea-event", "x-event-key", "x-event-type", "x-event")
_TOLERANCE_SECONDS = 300
DECODED_BYTES = 1024 * 1024


def delivery_of(headers: Headers) -> str:
    """A digest of the sender's id for this delivery, or "" if it gave none."""
    given = next(filter(None, map(headers.get, _DELIVERY_HEADERS)), None)
    return hashlib.sha256(given.encode()).hexdigest()[:20] if given else ""


def event_of(headers: Headers) -> str:
    return one_line(next(filter(None, map(headers.get, _EVENT_HEADERS)), ""))


def is_genuine(scheme: Signature, secret: str, headers: Headers, body: bytes, now: datetime) -> bool:
    if scheme == "github":
        digest = hmac.new(secret.encode(), body, "sha256").hexdigest()
        return _same(headers.get("x-hub-signature-256", ""), f"sha256={digest}")
    if scheme == "gitlab" and "x-gitlab-token" in headers:  # its signing tokens follow the standard instead
        return _same(headers["x-gitlab-token"], secret)
    timestamp = headers.get("webhook-timestamp", "")
    if not re.fullmatch(r"[0-9]{1,12}", timestamp) or abs(int(timestamp) - now.timestamp()) > _TOLERANCE_SECONDS:
        return False
    try:
        key = base64.b64decode(secret.removeprefix("whsec_") + "==")
    except (binascii.Error, ValueError):
        return False
    signed = f"{headers.get('webhook-id', '')}.{timestamp}.".encode() + body
    expected = "v1," + base64.b64encode(hmac.digest(key, signed, "sha256")).decode()
    return bool(key) and any(_same(given, expected) for given in headers.get("webhook-signature", "").split())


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
    """A verdict is as often last as first."""
    return text if len(text) <= limit else f"{text[: limit // 2]}\n[… the middle is omitted …]\n{text[-limit // 2 :]}"


def _compact(text: str) -> str:
    """Indentation would use up the part that the model is shown."""
    try:
        return json.dumps(json.loads(text), ensure_ascii=False) if "\n " in text else text
    except (ValueError, RecursionError):
        return text
