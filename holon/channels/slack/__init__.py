"""Slack, as an app of the workspace's own that polls one channel."""

import json
import re
import time
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cached_property, partial
from html import escape

from holon.channels import chat, cursors
from holon.channels.base import Arrivals, Ask, Channel, ChannelError, Incoming, Outgoing, Threads
from holon.channels.slack.api import Api, Attachment, Identity, Message, scope_remedy
from holon.channels.slack.polling import Cursor, Found, Poller
from holon.core.channel_settings import ChannelSettings
from holon.core.text import one_line
from holon.system import clock
from holon.work.enclosures import Upload

LONGEST = 4000  # bytes, once escaped
SECONDS_BETWEEN_LOOKS = 1.3  # Slack allows 50 calls of a method in a minute
MOST_CALLS = 20  # after which a poll that does not wait leaves the rest of a backlog to the next
BETWEEN_POLLS = timedelta(minutes=2)  # at most, under any driver

_MEMBER = r"[UW][A-Z0-9]{2,}"
_WRITTEN_BY_A_PERSON = ("", "file_share", "thread_broadcast", "me_message")
_AS_IT_IS = {"parse": "none", **dict.fromkeys(("mrkdwn", "link_names", "unfurl_links", "unfurl_media"), "false")}


class Slack(Channel):
    INTRODUCTION = (
        "Create an app at https://api.slack.com/apps. Under OAuth & Permissions, give it the bot scopes chat:write,\n"
        "im:write, im:history and files:read, and install it. Under App Home, turn on the Messages Tab and let users\n"
        "send messages from it. For a channel, add channels:history (groups:history if it is private) and /invite it."
    )
    SET_UP = (
        Ask("token", "The Bot User OAuth Token (xoxb-…)"),
        Ask("allow", "Your member id (in your profile, under Copy member ID)"),
        Ask("to", "A channel's id, or nothing for direct messages", ""),
    )
    HOW_TO_ANSWER = "Reply in this message's thread"
    SECONDS_BETWEEN_MESSAGES = 1

    def __init__(self, settings: ChannelSettings, token: str) -> None:
        super().__init__(settings, token.strip())
        if not re.fullmatch(r"(?a)xoxb-[\w-]+", self.token):
            raise ChannelError("the token is not a bot's token; use the Bot User OAuth Token, which starts with xoxb-")
        for sender in settings.allow:
            if not re.fullmatch(_MEMBER, sender):
                raise ChannelError(f"allow: {one_line(sender)!r} is not a member id; copy the id from the profile")
        if not re.fullmatch(r"[CDGUW][A-Z0-9]{2,}", settings.recipient):
            raise ChannelError("there is nowhere to write to; put your member id in `allow`, or a channel's id in `to`")
        self._api = Api(settings.url or "https://slack.com/api", settings.ca_file, self.token)
        self._poller = Poller(self._api, self._is_followed)

    def fits(self, message: Outgoing) -> bool:
        return len(escape(chat.text_of(message), quote=False).encode()) <= LONGEST

    def send(self, message: Outgoing) -> str:
        # A reply can name only a thread, so each question has its own: an answer cannot be taken for another's.
        channel, _, root = (message.thread if message.thread and not message.ticket else self._channel).partition(":")
        text = chat.text_of(message)
        # Slack shows the block, in which not even :smile: is replaced. `text` is for notifications and the history.
        kind = "rich_text_preformatted" if message.has_buttons else "rich_text_section"
        block = {"type": "rich_text", "elements": [{"type": kind, "elements": [{"type": "text", "text": text}]}]}
        values = {"channel": channel, "text": escape(text, quote=False), "blocks": json.dumps([block]), **_AS_IT_IS}
        if root:
            values["thread_ts"] = root
        ts = self._api.post(**values)
        return f"{channel}:{root or ts}:{ts}"

    def receive(self, cursor: str, since: datetime, threads: Threads, wait: float) -> Arrivals:
        deadline, most_calls = time.monotonic() + wait, self._api.calls + MOST_CALLS
        place, named = cursors.read(Cursor, cursor), Threads(*map(self._roots, threads))
        if place is None or place.channel != self._channel:
            start = _ts(since)
            if place:  # `to` has been changed, and what was said in the new channel before that was not for Holon
                start = max(start, min([_ts(clock.now() - BETWEEN_POLLS), *named.asking]))
            place = Cursor(self._channel, top=start, floor=start)
        is_first = True
        while True:
            next_look = time.monotonic() + SECONDS_BETWEEN_LOOKS
            is_deep = is_first or self._poller.is_behind
            found = self._poller.look(place, named, is_deep=is_deep, is_paced=bool(wait))
            messages = list(filter(None, map(self._incoming, sorted(found, key=lambda each: each.message.ts))))
            if wait and not messages:  # after the last look too, since the next call begins with one
                time.sleep(max(0, next_look - time.monotonic()))
            goes_on = next_look < deadline if wait else self._poller.is_behind and self._api.calls < most_calls
            if messages or not goes_on:
                return Arrivals(messages, cursors.write(place))
            is_first = False

    def check(self) -> str:
        me = self._api.identity()
        for scope in ("chat:write", "files:read"):
            if self._api.scopes and scope not in self._api.scopes:
                raise ChannelError(f"the app lacks a permission; {scope_remedy(scope)}")
        self._api.history(self._channel, 1)
        return f"@{one_line(me.user)} in {one_line(me.team)} can read and write {self._channel}"

    @cached_property
    def _channel(self) -> str:
        recipient = self.settings.recipient
        return self._api.direct_channel(recipient) if re.fullmatch(_MEMBER, recipient) else recipient

    @cached_property
    def _me(self) -> Identity:
        return self._api.identity()

    def _roots(self, names: Sequence[str]) -> list[str]:
        return list(dict.fromkeys(name.split(":")[1] for name in names if name.startswith(f"{self._channel}:")))

    def _is_followed(self, root: Message) -> bool:
        """Other people's threads are not for Holon. A tombstone stands for a root that has been deleted."""
        return self.settings.allows(root.user) or root.subtype == "tombstone" or root.user == self._me.user_id

    def _incoming(self, found: Found) -> Incoming | None:
        message, earlier = found
        if message.bot_id or message.subtype not in _WRITTEN_BY_A_PERSON or message.user in ("", self._me.user_id):
            return None
        text = message.text
        if address := re.match(r"<@(\w+)(\|[^>]*)?>[:,]?\s*", text):
            if address[1] != self._me.user_id and not self._channel.startswith("D"):
                return None  # it is said to somebody else
            if address[1] == self._me.user_id:
                text = text[address.end() :]
        root = message.thread_ts or message.ts
        own = [each for each in earlier if each.user == self._me.user_id]
        return Incoming(
            id=f"{self._channel}:{message.ts}",
            sender=message.user,
            is_authenticated=True,
            text=_as_typed(text),
            thread=f"{self._channel}:{root}",
            replies_to=[f"{self._channel}:{root}:{each.ts}" for each in reversed(own)],
            quoted=_as_typed(own[0].text) if own and own[0].ts == root else "",
            fetch_files=partial(self._files, message),
        )

    def _files(self, message: Message) -> list[Upload]:
        uploads = [self._api.download(file) for file in message.files]
        for attachment in message.attachments:
            if attachment.is_share or attachment.is_msg_unfurl:
                uploads += self._shared(attachment)
        return uploads

    def _shared(self, shared: Attachment) -> list[Upload]:
        words = Upload("shared message", _as_typed(shared.text).encode() or b"(This message has no text.)")
        return [words, *map(self._api.download, shared.files)]


def _ts(at: datetime) -> str:
    return f"{at.timestamp():017.6f}"


def _as_typed(text: str) -> str:
    """Slack escapes only these three, so html.unescape would change too much."""
    text = re.sub(r"<([^<>|]*)(?:\|([^<>]*))?>", _link_as_typed, text)
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _link_as_typed(link: re.Match[str]) -> str:
    target, label = link.groups("")
    if target.startswith(("@", "#")):
        return target[0] + (label or target[1:])
    if target.startswith("!"):
        return label or f"@{target[1:]}"
    if label and target not in (label, f"http://{label}", f"mailto:{label}", f"tel:{label}"):  # not of Slack's making
        return f"{label} ({target})"
    return label or target
