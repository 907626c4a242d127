"""WebFetch: a URL's content as a result. Later pages come from a saved copy, so that they belong to the first."""

import mimetypes
import re
from contextlib import suppress
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path

from msgspec import to_builtins

from holon.core.errors import HolonError, InvalidError
from holon.core.images import is_image
from holon.core.records import Values
from holon.core.text import one_line, weight
from holon.core.times import to_the_second
from holon.core.web_addresses import target_of
from holon.core.web_text import defused, page_at
from holon.home import attachments, config
from holon.system import durable
from holon.tools.base import Call
from holon.tools.web import asking
from holon.tools.web.exchange import Answer

ACCEPTED = "text/markdown, text/html;q=0.9, */*;q=0.8"
LEAST_ROOM = 200  # the runtime never cuts a text as short as this
FETCHED_AGAIN = "There was no saved copy, so this was fetched now, and may not fit what you have read before."
_STATUS_REMEDIES = {
    (401, 403, 407, 451): "it needs a login or turns programs away, so use another source",
    (404, 410): "check the URL",
    (408, 425, 429, 500, 502, 503, 504): "try again later",
}


def fetch(call: Call, written_url: str, offset: int) -> Values:
    call.actor.require_may_change(call.store.agent.name)  # or one agent could borrow another's permissions
    url = target_of(written_url).url
    if offset < 0:
        raise InvalidError("offset is negative; leave it out, or give the next_offset of the page before")
    copy = _place_of_copy(call, url)
    if offset:
        with suppress(FileNotFoundError):
            fetched_at = to_the_second(datetime.fromtimestamp(copy.stat().st_mtime, UTC))
            facts = _facts(url) | {"fetched_at": fetched_at}
            return _paged(call, facts, copy.read_bytes().decode(), offset, copy)
    named = config.read_agent_config(call.store.agent.path).permissions.fetch_private
    answer = asking.ask(call, url, {"Accept": ACCEPTED}, fetch_private=named)
    if answer.status >= 300:
        remedy = next((words for group, words in _STATUS_REMEDIES.items() if answer.status in group), "")
        raise asking.refusal(one_line(answer.url, 300), answer, remedy or "check the URL, or use another source")
    if answer.document.data:
        return _facts(answer.url) | _kept(call, answer)
    return _first_read(call, answer, offset, copy)


def _facts(url: str) -> Values:
    return {"url": one_line(url, 300), "trust": "evidence"}


def _place_of_copy(call: Call, url: str) -> Path:
    """The operator has their own, so that a look at the page does not swap it under the agent."""
    digest = sha256(f"{call.actor.kind} {url}".encode()).hexdigest()
    return call.store.agent.attachments / f"page-{digest[:20]}.txt"


def _first_read(call: Call, answer: Answer, offset: int, copy: Path) -> Values:
    text = defused(answer.document.text)
    notes = [answer.document.note or ("" if text else "The server sent no text."), FETCHED_AGAIN if offset else ""]
    remarks = {"title": one_line(defused(answer.document.title)), "note": " ".join(filter(None, notes))}
    facts = _facts(answer.url) | {key: value for key, value in remarks.items() if value}
    result = _paged(call, facts, text, offset, copy)
    # After a redirect, the model may ask for the next page under either URL.
    for place in {copy, _place_of_copy(call, answer.url)}:
        if "whole_text" in result or place.exists():
            with call.changing():
                durable.write(place, text.encode())
    return result


def _paged(call: Call, facts: Values, text: str, offset: int, copy: Path) -> Values:
    if offset and offset >= len(text):
        raise HolonError(f"offset is past the end of the text, which has {len(text)} characters; give a smaller one")
    paging = {"total_characters": len(text), "whole_text": str(copy)}
    page = page_at(text, offset, max(call.text_room - weight(facts | paging), LEAST_ROOM))
    if (end := offset + len(page)) < len(text):
        return facts | {"next_offset": end} | paging | {"content": page}
    return facts | (paging if offset else {}) | {"content": page}


def _kept(call: Call, answer: Answer) -> Values:
    agent, data = call.store.agent, answer.document.data
    note = "This is not text, so it was saved. A command can read or convert it."
    with call.changing():
        pass  # a home that is new is set up by its first change
    if is_image(data):
        try:
            image = attachments.keep_image(agent, data)
            return {"path": image.path, "images": [to_builtins(image)]}
        except InvalidError as error:
            note = f"This was saved but cannot be shown, since {str(error).partition(';')[0]}."
    path = attachments.keep(agent, data, _suffix(answer), prefix="download-")
    media_type = one_line(defused(answer.media_type)) or "unknown"
    return {"path": str(path), "media_type": media_type, "bytes": len(data), "note": note}


def _suffix(answer: Answer) -> str:
    if answer.media_type != "application/octet-stream" and (known := mimetypes.guess_extension(answer.media_type)):
        return known.removeprefix(".")
    in_url = re.search(r"/[^/]*\.([A-Za-z0-9]{1,8})$", target_of(answer.url).path.partition("?")[0])
    return in_url[1].lower() if in_url else "bin"
