"""What the operator says to an agent: typed prompts, and files dropped into the inbox."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from holon.core.entries import Message, Remembered
from holon.core.errors import InvalidError
from holon.core.images import Enclosure, Image, is_image
from holon.core.jobs import Job
from holon.core.questions import asking
from holon.core.text import decode
from holon.home import attachments, inbox
from holon.home.layout import scan
from holon.home.store import Change, View
from holon.system import durable
from holon.work import enclosures, messages, questions, turns, workspaces
from holon.work.enclosures import Upload


def prompt(
    change: Change,
    text: str,
    *,
    work_item: str = "",
    external: bool = False,
    may_answer: bool = True,
    job: Job | None = None,
    uploads: Sequence[Upload] = (),
) -> Message:
    """Queue a message. The operator's answers the item that it names, or else a sole open question."""
    messages.check_text(text)
    name = change.items.find(work_item) if work_item else ""
    files = enclosures.keep(change, uploads, is_from_afar=change.actor.kind == "channel")
    if change.actor.is_agent:
        return messages.post(change, "agent", text, source=change.actor.name, work_item=name, job=job, files=files)
    if external:
        return messages.post(change, "external", text, work_item=name, files=files)
    candidates = [other for other in asking(change.items.records) if name in ("", other)]
    if len(candidates) == 1 and may_answer and not job:
        return questions.answer(change, candidates[0], text, files)
    return messages.post(change, "operator", text, work_item=name, job=job, files=files)


def workspace_for(view: View, work_item: str = "") -> Path:
    """Where the turn that reads a prompt will work, as things stand."""
    if view.ledger.turn and not (work_item or (view.ledger.job and view.ledger.job.is_apart)):
        return workspaces.project(view)
    name = work_item or next(iter(turns.runnable(view)), "")
    item = view.items.records.get(name)
    return workspaces.resolved(view.agent, item.workspace) if item and item.workspace else workspaces.of_agent(view)


def take_dropped_files(change: Change) -> None:
    """Journal each file once, and remove it only afterwards."""
    for path in sorted(Path(entry.path) for entry in scan(inbox.arrivals(change.agent))):
        if inbox.is_being_written(path):
            continue
        key, data = f"inbox:{path.name}", _data_of(path)
        text, image = _text_in(data), _image_in(change, data)
        is_kept_already = image is not None and image.bytes == len(data or b"")
        place = image.path if image and is_kept_already else change.agent.attachments / path.name
        if key not in change.ledger.effects.results:
            change.record(Remembered(key=key))
            if text is None:
                files = [Enclosure(inbox.original_name(path), image.path, image)] if image else []
                said = f"I dropped something into your inbox. It is now at {place}"
                messages.post(change, "operator", said, files=files)
            elif text.strip():
                prompt(change, text)
        is_spent = text is not None or is_kept_already
        change.afterwards.append(path.unlink if is_spent else partial(_move, path, Path(place)))


def _data_of(path: Path) -> bytes | None:
    """None for a folder, or for something huge."""
    try:
        return durable.read_regular(path, enclosures.LARGEST)
    except (InvalidError, OSError):
        return None


def _text_in(data: bytes | None) -> str | None:
    if data is None or len(data) > messages.LARGEST or is_image(data):
        return None
    return None if "\0" in (text := decode(data)) else text


def _image_in(change: Change, data: bytes | None) -> Image | None:
    try:
        return attachments.keep_image(change.agent, data) if data and is_image(data) else None
    except InvalidError:  # the agent is still told where the file is
        return None


def _move(path: Path, destination: Path) -> None:
    durable.make_folder(destination.parent)
    path.rename(destination)
