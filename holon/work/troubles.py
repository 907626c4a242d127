"""Recording that something which Holon does again and again has stopped working, or works again."""

from holon.core.entries import Topic, Troubled
from holon.home.store import Change


def note(change: Change, topic: Topic, subject: str, cause: str) -> None:
    """With "" for `cause`, all is well."""
    if cause != change.ledger.notices.trouble(topic, subject):
        change.record(Troubled(topic=topic, subject=subject, cause=cause))
