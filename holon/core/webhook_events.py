"""Which event a webhook tells of, and whether it is one that a callback wants."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from holon.core.records import Values
from holon.core.webhooks import Headers, envelope_of, event_of, text_in

PING = "ping"  # GitHub sends it when a webhook is set up

# Gitea's and Forgejo's finer names, such as pull_request_label beside pull_request.
_FINER_HEADERS = ("x-gitea-event-type", "x-forgejo-event-type")
# Slack's settings call it message.channels, where the event itself says "channel".
_SLACK_SUBSCRIPTIONS = {"channel": "channels", "group": "groups"}


def patterns_in(lists: Iterable[str]) -> list[str]:
    """Commas or spaces part the names, but GitLab's own, such as "Merge Request Hook", hold spaces."""
    patterns: list[str] = []
    for part in re.split(r"[,\n]", ",".join(lists)):
        words = part.split()
        patterns += [" ".join(words)] if words and words[-1].lower().startswith("hook") else words
    return list(dict.fromkeys(patterns))


def is_wanted(patterns: Sequence[str], headers: Headers, body: bytes) -> bool:
    """No patterns stand for every event. A ping is no event, and must be asked for by name."""
    wanted = [pattern.casefold() for pattern in patterns]
    if headers.get("x-github-event") == PING:
        return PING in wanted
    if not wanted or "*" in wanted:
        return True
    names = [name.casefold() for name in names_of(headers, body)]
    return any(fnmatchcase(name, one) or fnmatchcase(name, f"{one}.*") for name in names for one in wanted)


def names_of(headers: Headers, body: bytes) -> list[str]:
    """Each name that the event goes by, in full, such as pull_request.closed."""
    envelope = envelope_of(body)
    if "x-gitlab-event" in headers:
        return _of_gitlab(headers, envelope)
    if event := event_of(headers):
        return _joined([event, *(headers.get(name, "") for name in _FINER_HEADERS)], [text_in(envelope, "action")])
    if envelope.get("type") == "event_callback":
        return _of_slack(envelope)
    return _joined([text_in(envelope, "type")], [text_in(envelope, "action")])


def _of_gitlab(headers: Headers, envelope: Values) -> list[str]:
    header = headers.get("x-gitlab-event", "")
    kinds = [header, header.removesuffix(" Hook").replace(" ", "_"), text_in(envelope, "object_kind")]
    details = [text_in(envelope, "object_attributes", key) for key in ("action", "status")]
    return _joined(kinds, [*details, *(text_in(envelope, key) for key in ("action", "status", "build_status"))])


def _of_slack(envelope: Values) -> list[str]:
    kind, subtype, place = (text_in(envelope, "event", key) for key in ("type", "subtype", "channel_type"))
    return _joined([kind], [subtype, _SLACK_SUBSCRIPTIONS.get(place, place)])


def _joined(kinds: list[str], details: list[str]) -> list[str]:
    endings = [f".{detail}" for detail in details if detail] or [""]
    return [kind + ending for kind in kinds if kind for ending in endings]
