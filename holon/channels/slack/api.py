"""The methods of Slack's Web API that Holon calls, and what their failures mean."""

import re
from typing import Any, NamedTuple
from urllib.parse import urlencode, urlsplit

from msgspec import Struct

from holon.channels import chat, files
from holon.channels.base import ChannelError
from holon.channels.http import Service, retry_after
from holon.core.text import one_line
from holon.work.enclosures import LARGEST, Upload

MOST_PAGES = 5

_NEW_TOKEN = "copy the Bot User OAuth Token from the app's OAuth & Permissions page into secrets.env"
_REMEDIES = {
    **dict.fromkeys(("invalid_auth", "token_revoked", "token_expired", "account_inactive"), _NEW_TOKEN),
    "channel_not_found": "set `to` to the channel's id, and invite the app to it with /invite",
    "not_in_channel": "invite the app to the channel with /invite",
    "is_archived": "bring the channel back from the archive, or change `to`",
    "user_not_found": "check the member id in `allow` or `to`",
    "messages_tab_disabled": "turn on the Messages Tab on the app's App Home page",
    "restricted_action": "ask the workspace's admin to let the app post there",
}
_OF_THE_MESSAGE_OR_THREAD = r"invalid_blocks.*|msg_.*too_long|no_text|cannot_reply_to_message|.*thread.*"
_OF_THE_SERVICE = ("internal_error", "fatal_error", "request_timeout", "service_unavailable")


class File(Struct):
    name: str = "file"
    size: int = 0
    mimetype: str = ""
    url_private: str = ""


class Attachment(Struct):
    """A link's preview, or a message that is shared."""

    is_share: bool = False
    is_msg_unfurl: bool = False
    text: str = ""
    files: list[File] = []


class Message(Struct):
    ts: str  # its id in the channel; as text, these sort by time
    user: str = ""
    bot_id: str = ""
    subtype: str = ""
    text: str = ""
    thread_ts: str = ""
    latest_reply: str = ""
    files: list[File] = []
    attachments: list[Attachment] = []


class Page(NamedTuple):
    messages: list[Message]  # oldest first
    has_more: bool


class Identity(Struct):
    user_id: str
    user: str = ""
    team: str = ""


class _Stamped(Struct):
    ts: str


class _Conversation(Struct):
    id: str


class _Next(Struct):
    next_cursor: str = ""


class _Listing(Struct):
    messages: list[Any]
    has_more: bool = False
    response_metadata: _Next | None = None


class Api:
    def __init__(self, url: str, ca_file: str | None, token: str) -> None:
        self._service = Service(url, ca_file)
        self._ca_file = ca_file
        self._token = token
        self._headers = {"Authorization": f"Bearer {token}", "Accept-Encoding": "gzip"}
        self.calls = 0
        self.scopes: list[str] = []  # as of the latest answer

    def identity(self) -> Identity:
        return chat.answer_as(Identity, self._call("auth.test"), self._service.url)

    def direct_channel(self, member: str) -> str:
        answer = self._call("conversations.open", users=member)
        return chat.answer_as(_Conversation, answer.get("channel"), self._service.url).id

    def post(self, **values: str) -> str:
        return chat.answer_as(_Stamped, self._call("chat.postMessage", **values), self._service.url).ts

    def history(self, channel: str, count: int, latest: str = "") -> Page:
        """The newest messages outside threads, up to and with `latest`. Slack may give fewer than were asked for."""
        until = {"latest": latest, "inclusive": "true"} if latest else {}
        return self._list("conversations.history", count // 2, channel=channel, limit=str(count), **until)

    def thread(self, channel: str, root: str, count: int, unread_after: str) -> list[Message]:
        """Its first messages and its unread ones; none if it has been deleted."""
        values = {"channel": channel, "ts": root, "limit": str(count)}
        try:
            messages, has_more = self._list("conversations.replies", 1, **values)
            if has_more:
                unread = self._list("conversations.replies", count * MOST_PAGES, oldest=unread_after, **values)
                messages = [message for message in messages if message.ts <= unread_after or message.ts == root]
                messages += [message for message in unread.messages if message.ts != root]
        except ChannelError as error:
            if error.is_refusal:
                return []
            raise
        return messages

    def download(self, file: File) -> Upload:
        if file.size > LARGEST:
            return files.too_large(file.name)
        if file.mimetype.startswith(("audio/", "video/")):
            return files.unreadable(file.name)
        # A file that is kept elsewhere has its own address here, which must not be sent the token.
        scheme, host = urlsplit(self._service.url)[:2]
        origins = (f"{scheme}://files.{host}", f"{scheme}://{host}")
        if not (origin := next((each for each in origins if file.url_private.startswith(f"{each}/")), "")):
            return files.left_out(file.name, "it is not kept in Slack, or has been deleted")
        path = file.url_private.removeprefix(origin)
        with Service(origin, self._ca_file).request("GET", path, headers=self._headers) as response:
            is_page = response.headers.get("Content-Type", "").startswith("text/html") and "html" not in file.mimetype
            if response.status == 302 or (response.status == 200 and is_page):
                return files.left_out(file.name, "Slack asked for a sign-in; give the app the scope files:read")
            return files.downloaded(file.name, response)

    def _list(self, method: str, enough: int, **values: str) -> Page:
        found: dict[str, Message] = {}
        for _ in range(MOST_PAGES):
            listing = chat.answer_as(_Listing, self._call(method, **values), self._service.url)
            for value in listing.messages:
                if stamped := chat.read_as(_Stamped, value):
                    found[stamped.ts] = chat.read_as(Message, value) or Message(stamped.ts)
            values["cursor"] = (listing.response_metadata or _Next()).next_cursor
            if len(found) >= enough or not values["cursor"]:
                break
        return Page([found[ts] for ts in sorted(found)], listing.has_more)

    def _call(self, method: str, **values: str) -> dict[str, Any]:
        self.calls += 1
        headers = {**self._headers, "Content-Type": "application/x-www-form-urlencoded"}
        with self._service.request("POST", f"/{method}", headers=headers, body=urlencode(values).encode()) as response:
            answer = chat.json_object(response)
        if answer.get("ok"):
            self.scopes = re.findall(r"[^,\s]+", response.headers.get("X-OAuth-Scopes", ""))
            return answer
        if response.status == 429 or answer.get("error") in ("ratelimited", "rate_limited"):
            raise ChannelError(f"Slack asks for fewer calls of {method}", retry_after=retry_after(response, usual=30))
        if response.status >= 500 or answer.get("error") in _OF_THE_SERVICE:
            cause = answer["error"] if response.status < 500 else f"HTTP {response.status}"
            raise ChannelError(f"Slack has failed ({cause}); it will be tried again", is_doubtful=True)
        if "error" not in answer:
            raise chat.strange_answer(self._service.url)
        raise self._refusal(answer, is_in_thread="thread_ts" in values)

    def _refusal(self, answer: dict[str, Any], *, is_in_thread: bool) -> ChannelError:
        code, needed = (one_line(str(answer.get(key)).replace(self._token, "…")) for key in ("error", "needed"))
        remedy = scope_remedy(needed) if code == "missing_scope" else _REMEDIES.get(code, "")
        is_refusal = bool(re.fullmatch(_OF_THE_MESSAGE_OR_THREAD, code))
        if is_in_thread and code in _REMEDIES and remedy != _NEW_TOKEN:  # the thread may be in an earlier `to`
            is_refusal = True
        return ChannelError(f"Slack says {code}" + (f"; {remedy}" if remedy else ""), is_refusal=is_refusal)


def scope_remedy(scope: str) -> str:
    return f"add the bot scope {scope} on the app's OAuth & Permissions page, and install the app again"
