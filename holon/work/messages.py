"""Putting messages before an agent."""

import os
from collections.abc import Sequence

from holon.core.entries import Message, Origin, ReturnAddress, Withdrawn
from holon.core.errors import InvalidError
from holon.core.images import Enclosure
from holon.core.jobs import Job
from holon.core.masking import masked
from holon.home import followers
from holon.home.store import Change, View

LARGEST = 2**20


def post(
    change: Change,
    origin: Origin,
    text: str,
    *,
    source: str = "",
    work_item: str = "",
    question: str = "",
    edited_fields: Sequence[str] = (),
    quiet: bool = False,
    job: Job | None = None,
    files: Sequence[Enclosure] = (),
) -> Message:
    concerned = change.ledger.job_apart(work_item) if work_item else change.ledger.job_of.get(source)
    message = Message(
        id=f"m-{os.urandom(6).hex()}",
        origin=origin,
        text=masked(change.provider_keys, text),
        source=source,
        work_item=work_item,
        question=question,
        edited_fields=list(edited_fields),
        quiet=quiet,
        job=None if quiet else job or concerned,
        files=list(files),
        via=_return_address(change) if origin == "operator" else None,
    )
    change.record(message)
    return message


def _return_address(change: Change) -> ReturnAddress | None:
    actor = change.actor
    if actor.kind == "channel":
        return ReturnAddress(channel=actor.name, thread=actor.thread)
    return ReturnAddress(follower=followers.join(change.agent)) if actor.follows else None


def check_text(text: str) -> str:
    if not text.strip():
        raise InvalidError("the text is empty; say something")
    if len(text) > LARGEST:
        raise InvalidError(f"the text is over {LARGEST // 1024} KiB; put it in a file and name the file")
    return text


def given(view: View) -> list[Message]:
    """Those that the open turn, if there is one, has been given."""
    return view.ledger.turn.given.messages if view.ledger.turn else []


def unfinished(view: View) -> list[Message]:
    """Those that wait, and those that the open turn has been given."""
    return [*view.ledger.pending, *given(view)]


def undelivered(view: View, origin: Origin, source: str) -> list[str]:
    return [message.id for message in view.ledger.pending if (message.origin, message.source) == (origin, source)]


def withdraw(change: Change, origin: Origin, source: str) -> None:
    if waiting := undelivered(change, origin, source):
        change.record(Withdrawn(messages=waiting))
