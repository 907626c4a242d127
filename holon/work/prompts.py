"""What the operator says to an agent: typed prompts, and files dropped into the inbox."""

from functools import partial
from pathlib import Path

from holon.core.entries import Message, Remembered
from holon.core.errors import InvalidError
from holon.core.jobs import Job
from holon.core.questions import asking
from holon.core.text import decode
from holon.home import inbox
from holon.home.layout import scan
from holon.home.store import Change
from holon.system import durable
from holon.work import messages, questions


def prompt(
    change: Change, text: str, *, work_item: str = "", external: bool = False, job: Job | None = None
) -> Message:
    """Queue a message. The operator's answers the item that it names, or else a sole open question."""
    messages.check_text(text)
    name = change.items.find(work_item) if work_item else ""
    if change.actor.is_agent:
        return messages.post(change, "agent", text, source=change.actor.name, work_item=name, job=job)
    if external:
        return messages.post(change, "external", text, work_item=name)
    candidates = [other for other in asking(change.items.records) if name in ("", other)]
    if len(candidates) == 1 and not job:
        return questions.answer(change, candidates[0], text)
    return messages.post(change, "operator", text, work_item=name, job=job)


def take_dropped_files(change: Change) -> None:
    """Journal each file once, and remove it only afterwards."""
    for path in sorted(Path(entry.path) for entry in scan(inbox.arrivals(change.agent))):
        if inbox.is_being_written(path):
            continue
        key, text = f"inbox:{path.name}", _text_of(path)
        attachment = change.agent.attachments / path.name
        if key not in change.ledger.effects.results:
            change.record(Remembered(key=key))
            if text is None:
                messages.post(change, "operator", f"I dropped something into your inbox. It is now at {attachment}")
            elif text.strip():
                prompt(change, text)
        change.afterwards.append(partial(_move, path, attachment) if text is None else path.unlink)


def _text_of(path: Path) -> str | None:
    """None for what cannot be a message: a folder, a picture, something huge."""
    try:
        text = decode(durable.read_regular(path, messages.LARGEST))
    except (InvalidError, OSError):
        return None
    return None if "\0" in text else text


def _move(path: Path, destination: Path) -> None:
    durable.make_folder(destination.parent)
    path.rename(destination)
