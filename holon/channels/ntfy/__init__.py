"""ntfy. A sender is a topic, and is authenticated if the server lets nobody write to that topic anonymously."""

import json
import re
from base64 import b64encode
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from email.utils import mktime_tz, parsedate_tz
from functools import partial
from hashlib import sha256
from itertools import islice
from threading import Timer
from time import monotonic
from typing import Literal
from urllib.parse import urlencode

import msgspec
from urllib3 import BaseHTTPResponse

from holon.channels import files
from holon.channels.base import BUTTONS, Arrivals, Ask, Channel, ChannelError, Incoming, Outgoing, Threads
from holon.channels.http import Service, retry_after
from holon.channels.ntfy.cursor import Cursor
from holon.core.channel_settings import ChannelSettings
from holon.core.text import one_line, storable
from holon.work.enclosures import LARGEST, Upload

DEFAULT_URL = "https://ntfy.sh"
OWN_TAG = "from-holon"
MOST_BYTES = 3000  # the server takes 4,095, but cuts a push to a phone at 4,000, with its buttons and other fields
BATCH = 100
LONGEST_LINE = 2**18

# The server's own codes for its errors.
_BAD_PRIORITY = 40007
_NOT_PERMITTED = (40101, 40301)
_BANDWIDTH_USED_UP = 42905

Access = Literal["locked", "open", "unknown"]
_ACCESS_IN_WORDS: dict[Access, str] = {
    "locked": "takes answers and prompts",
    "open": "takes answers and buttons but no prompts, since anyone may write to it",
    "unknown": "takes only answers, since the server does not say who may write to it",
}


class _Attachment(msgspec.Struct):
    name: str = "attachment"
    url: str = ""
    size: int = 0


class _Event(msgspec.Struct):
    id: str
    time: int
    event: str
    topic: str
    title: str = ""
    message: str = ""
    tags: list[str] = []
    attachment: _Attachment | None = None


class _Answer(msgspec.Struct):
    """To a publication: the message's id, or an error."""

    id: str = ""
    code: int = 0
    error: str = ""


class Ntfy(Channel):
    INTRODUCTION = (
        "Subscribe to a topic in the ntfy app. On a public server, choose a long random name: whoever knows it can "
        "read your agents' questions and answer them. To send prompts as well, lock the topic against anonymous "
        "writing, and make an access token for Holon."
    )
    SET_UP = (
        Ask("url", "The ntfy server", DEFAULT_URL),
        Ask("allow", "The topic"),
        Ask("token", "An access token, if the topic is locked", ""),
    )
    HOW_TO_ANSWER = "Send the code in brackets"

    def __init__(self, settings: ChannelSettings, token: str) -> None:
        super().__init__(settings, token)
        if not settings.recipient:
            raise ChannelError('no topic is named; set allow = ["TOPIC"] in config.toml')
        if not all(re.fullmatch(r"[-_A-Za-z0-9]{1,64}", topic) for topic in (settings.recipient, *settings.allow)):
            raise ChannelError("a topic's name has up to 64 letters, digits, '-' and '_'; mend allow or to")
        self._service = Service(settings.url or DEFAULT_URL, settings.ca_file)
        self._topics = list(dict.fromkeys(settings.allow))
        self._login = _login(token)

    def fits(self, message: Outgoing) -> bool:
        return len(storable(message.title + message.text).encode()) <= MOST_BYTES

    def send(self, message: Outgoing) -> str:
        """ntfy has no threads, so everything goes to the one topic that the operator reads."""
        title = one_line(storable(message.title), 200)
        fields = {"title": title, "tags": OWN_TAG, "priority": "high" if message.is_urgent else "default"}
        if message.has_buttons and (buttons := self._buttons(message.ticket)):
            fields["actions"] = json.dumps(buttons)
        path = f"/{self.settings.recipient}?{urlencode(fields)}"
        headers = {**self._login, "Content-Type": "text/plain; charset=utf-8"}
        body = storable(message.text.strip() or title).encode()
        with self._service.request("POST", path, headers=headers, body=body) as response:
            answer = _answer_in(response)
        if response.status != 200 or not answer.id:
            raise self._error(response, answer, is_sending=True)
        return answer.id

    def _buttons(self, ticket: str) -> list[dict[str, object]]:
        """Every reader sees what a button holds, so it has no token, and needs a topic that takes a post without."""
        for topic in self._topics:
            if self._access(topic) == "open":
                url = f"{self._service.url}/{topic}"
                return [
                    {"action": "http", "label": label, "url": url, "body": f"{label} {ticket}", "clear": True}
                    for label in BUTTONS
                ]
        return []

    def _access(self, topic: str) -> Access:
        """Post anonymously what cannot be published. The server checks the permission before it checks the message."""
        try:
            with self._service.request("POST", f"/{topic}?priority=none&cache=no&firebase=no", headers={}) as response:
                answer = _answer_in(response)
        except ChannelError as error:
            raise ChannelError(str(error)) from None  # without doubt, since no message was on its way
        if response.status == 429 or response.status >= 500:
            raise self._error(response, answer)
        if answer.code in _NOT_PERMITTED:
            return "locked"
        return "open" if answer.code == _BAD_PRIORITY else "unknown"

    def receive(self, cursor: str, since: datetime, threads: Threads, wait: float) -> Arrivals:
        if not self._topics:
            return Arrivals([], cursor)
        source = sha256(" ".join([self._service.url, *sorted(self._topics)]).encode()).hexdigest()[:8]
        place = Cursor.parse(cursor, source, int(since.timestamp()))
        events, place = self._poll(place)
        if wait and not events:
            events = self._await_one(place, wait)
            place = place.having_seen({event.id: event.time for event in events})
        theirs = [event for event in events if OWN_TAG not in event.tags]
        locked = {topic for topic in {event.topic for event in theirs} if self._access(topic) == "locked"}
        return Arrivals([self._incoming(event, event.topic in locked) for event in theirs], str(place))

    def _poll(self, place: Cursor) -> tuple[list[_Event], Cursor]:
        path = f"/{','.join(self._topics)}/json?poll=1&since={place.start}"
        with self._service.request("GET", path, headers=self._login) as response:
            events = list(islice(self._unseen(response, place), BATCH))
        read_until = events[-1].time if len(events) == BATCH else _time_of(response)
        return events, place.having_seen({event.id: event.time for event in events}).shortened(read_until)

    def _await_one(self, place: Cursor, wait: float) -> list[_Event]:
        path = f"/{','.join(self._topics)}/json?since={place.start}"
        deadline = None
        try:
            with self._service.request("GET", path, headers=self._login, wait=wait) as response:
                deadline = monotonic() + wait
                alarm = Timer(wait, _hang_up, [response])
                alarm.daemon = True
                alarm.start()
                try:
                    return list(islice(self._unseen(response, place), 1))
                finally:
                    alarm.cancel()
        except ChannelError:
            if deadline is None or monotonic() < deadline:
                raise
            return []

    def _unseen(self, response: BaseHTTPResponse, place: Cursor) -> Iterator[_Event]:
        if response.status != 200 or "ndjson" not in response.headers.get("Content-Type", ""):
            raise self._error(response, _answer_in(response))
        for line in _lines(response):
            try:
                event = msgspec.json.decode(line, type=_Event)
            except ValueError:
                continue
            if event.event == "message" and event.topic in self._topics and event.id not in place.seen:
                yield event

    def _incoming(self, event: _Event, is_authenticated: bool) -> Incoming:
        return Incoming(
            id=event.id,
            sender=event.topic,
            is_authenticated=is_authenticated,
            text=f"{event.title}\n{event.message}".strip(),
            thread=self.settings.recipient,
            fetch_files=partial(self._fetch, event.id, event.attachment) if event.attachment else list,
        )

    def _fetch(self, message_id: str, file: _Attachment) -> list[Upload]:
        """The sender may name any URL, so only its path is used, and only if that is the message's own upload."""
        if not (path := re.search(rf"/file/{re.escape(message_id)}(\.[A-Za-z0-9]+)?\Z", file.url)):
            return [files.left_out(file.name, f"it is only a link, to {one_line(file.url, 500)}")]
        if file.size > LARGEST:
            return [files.too_large(file.name)]
        with self._service.request("GET", path[0], headers=self._login) as response:
            if response.status == 200:
                data = response.read(LARGEST + 1)
                return [files.too_large(file.name) if len(data) > LARGEST else Upload(file.name, data)]
            answer = _answer_in(response)
        if response.status >= 500 or (response.status == 429 and answer.code != _BANDWIDTH_USED_UP):
            raise self._error(response, answer)
        return [files.left_out(file.name, f"the server no longer gives it out (HTTP {response.status})")]

    def check(self) -> str:
        path = f"/{','.join(self._topics)}/json?poll=1&since=none" if self._topics else "/v1/health"
        with self._service.request("GET", path, headers=self._login) as response:
            if response.status != 200 or "json" not in response.headers.get("Content-Type", ""):
                raise self._error(response, _answer_in(response))
        with self._service.request(
            "POST", f"/{self.settings.recipient}?priority=none", headers=self._login
        ) as response:
            if (answer := _answer_in(response)).code != _BAD_PRIORITY:
                raise self._error(response, answer)
        topics = (f"{topic} {_ACCESS_IN_WORDS[self._access(topic)]}" for topic in self._topics)
        return "; ".join([f"{self._service.url} lets Holon publish", *topics])

    def _error(self, response: BaseHTTPResponse, answer: _Answer, *, is_sending: bool = False) -> ChannelError:
        url, status = self._service.url, response.status
        said = f"{status} {one_line(answer.error, 200)}".strip()
        if status == 401 and self.token:
            return ChannelError(f"{url} does not accept the token; mend {self.settings.token_env} in secrets.env")
        if status in (401, 403) and self.token:
            return ChannelError(f"{url} denies access to a topic; let the token's user read and write each of them")
        if status in (401, 403):
            return ChannelError(f"{url} wants a login; put an access token in secrets.env, and its name in token_env")
        if status == 429:
            return ChannelError(f"{url} asks for a pause ({said})", retry_after=retry_after(response, usual=10))
        if status >= 500:
            return ChannelError(f"{url} is failing ({said})", is_doubtful=is_sending)
        if is_sending and (status == 413 or (status == 400 and answer.code)):
            return ChannelError(f"{url} refuses the message ({said})", is_refusal=True)
        return ChannelError(f"{url} does not answer as ntfy does ({said}); set url to the server, without a topic")


def _login(token: str) -> dict[str, str]:
    if ":" in token:
        return {"Authorization": f"Basic {b64encode(token.encode(errors='surrogateescape')).decode()}"}
    if not re.fullmatch(r"[!-~]*", token):
        raise ChannelError("the token is neither an access token (tk_…) nor USER:PASSWORD; mend it in secrets.env")
    return {"Authorization": f"Bearer {token}"} if token else {}


def _answer_in(response: BaseHTTPResponse) -> _Answer:
    try:
        return msgspec.json.decode(response.read(LONGEST_LINE), type=_Answer)
    except ValueError:
        return _Answer()


def _lines(response: BaseHTTPResponse) -> Iterator[bytes]:
    """Each as soon as it has come. The server limits a message's text but not its title, so some are left out."""
    rest = b""
    while chunk := response.read1(2**16):
        *lines, rest = (rest + chunk).split(b"\n")
        rest = rest[:LONGEST_LINE]
        yield from (line for line in lines if len(line) < LONGEST_LINE)


def _time_of(response: BaseHTTPResponse) -> int:
    date = parsedate_tz(response.headers.get("Date", ""))
    return mktime_tz(date) if date else 0


def _hang_up(response: BaseHTTPResponse) -> None:
    with suppress(OSError, ValueError, RuntimeError):  # it has just ended by itself
        response.shutdown()
