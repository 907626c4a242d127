"""Telegram, through the Bot API and long polling."""

import json
import math
import re
from datetime import datetime
from functools import cached_property, partial
from typing import Any, TypeVar
from urllib.parse import quote

from msgspec import Struct

from holon.channels import chat, cursors, files
from holon.channels.base import BUTTONS, Arrivals, Ask, Channel, ChannelError, Incoming, Outgoing, Threads
from holon.channels.http import Service
from holon.channels.telegram.updates import Attachment, Message, Press, Update, User
from holon.core.channel_settings import ChannelSettings
from holon.core.text import one_line
from holon.work.enclosures import LARGEST, Upload

T = TypeVar("T")

LONGEST = 4096  # UTF-16 units
MOST_ENTITIES = 100  # Telegram ignores the rest
BATCH = 100

# Even in plain text, Telegram makes these a mention and a command that one tap sends, but not inside code.
_LIVE_WORD = r"(?a)(?<!\w)@\w+|(?<![\w/<>])/\w+(?:@\w+)?(?![\w/<>])"

# By a part of Telegram's description. Each is true of the chat or the bot, and so of any message.
_REMEDIES = {
    "webhook is active": "this bot has a webhook; remove it with deleteWebhook, or make a bot for Holon alone",
    "other getupdates": "another program or home polls this bot; stop that one, or make a bot for this home alone",
    "unauthorized": "get the bot's token from @BotFather, and put it in secrets.env",
    "chat not found": "open the bot in Telegram and press Start, or add it to the group; check `allow` and `to`",
    "initiate conversation": "open the bot in Telegram and press Start",
    "blocked": "unblock the bot in Telegram",
    "kicked": "add the bot to the group again",
    "rights": "let the bot send messages in that group",
    "upgraded": "set `to` to the group's new id",
    "thread not found": "check the topic in `to`",
    "topic_closed": "open the topic again, or change `to`",
}


class _Cursor(Struct, frozen=True):
    bot: str
    earliest: int = 0  # while the backlog from before the set-up lasts, the date of the first message that counts
    batch: tuple[int, int] | None = None  # the ids of the first and the last update that were given


class _Numbered(Struct):
    update_id: int


class Telegram(Channel):
    INTRODUCTION = (
        "In Telegram, send /newbot to @BotFather, which gives you a token. Then open your new bot and press Start.\n"
        "Your user id is a number, not your @name; @userinfobot is one of the bots that tell it."
    )
    SET_UP = (Ask("token", "The bot's token"), Ask("allow", "Your numeric user id"))
    SECONDS_BETWEEN_MESSAGES = 1

    def __init__(self, settings: ChannelSettings, token: str) -> None:
        super().__init__(settings, token.strip())
        if not re.fullmatch(r"(?a)\d+:[\w-]+", self.token):
            raise ChannelError("the token is not a bot's token; get one from @BotFather, which looks like 123456:ABC")
        for sender in settings.allow:
            if not re.fullmatch(r"[0-9]+", sender):
                raise ChannelError(f"allow: {one_line(sender)!r} is not a user id; give the number, not the @name")
        if not re.fullmatch(r"-?[0-9]+(/[0-9]+)?", settings.recipient):
            raise ChannelError('there is no chat to write to; put your user id in `allow`, or set to = "CHAT_ID"')
        self._bot = self.token.partition(":")[0]
        self._service = Service(settings.url or "https://api.telegram.org", settings.ca_file)

    def fits(self, message: Outgoing) -> bool:
        return _units(chat.text_of(message)) <= LONGEST

    def send(self, message: Outgoing) -> str:
        place, _, replied_to = (message.thread or self.settings.recipient).partition(":")
        chat_id, _, topic = place.partition("/")
        text = chat.text_of(message)
        request: dict[str, Any] = {
            "chat_id": int(chat_id),
            "text": text,
            "entities": _as_code(text, is_whole=message.has_buttons),
            "link_preview_options": {"is_disabled": True},
        }
        if topic:
            request["message_thread_id"] = int(topic)
        if replied_to:
            request["reply_parameters"] = {"message_id": int(replied_to), "allow_sending_without_reply": True}
        if message.has_buttons:
            row = [{"text": label, "callback_data": f"{label} {message.ticket}"} for label in BUTTONS]
            request["reply_markup"] = {"inline_keyboard": [row]}
        elif message.ticket and int(chat_id) > 0:  # in a group, it would open a reply for every member
            request["reply_markup"] = {"force_reply": True}
        return self._name(self._call("sendMessage", Message, request, is_in_thread=bool(message.thread)))

    def receive(self, cursor: str, since: datetime, threads: Threads, wait: float) -> Arrivals:
        last = cursors.read(_Cursor, cursor)
        if last is None or last.bot != self._bot:
            last = _Cursor(self._bot, int(since.timestamp()))
        # After a quiet week ids start again at random, and an old offset could confirm updates that nobody has seen.
        # So an offset is sent only when Telegram has just shown that it still holds the batch that was dealt with.
        found = self._updates(wait)
        if found and last.batch and last.batch[0] in found:
            found = self._updates(wait, offset=last.batch[1] + 1)
        updates = filter(None, (chat.read_as(Update, update) for update in found.values()))
        messages = list(filter(None, (self._incoming(update, last.earliest) for update in updates)))
        earliest = last.earliest if len(found) == BATCH else 0
        batch = (min(found), max(found)) if found else None
        return Arrivals(messages, cursors.write(_Cursor(self._bot, earliest, batch)))

    def check(self) -> str:
        name = self._call("getMe", User, {}).username
        if self._call("getWebhookInfo", dict, {}).get("url"):
            raise ChannelError(_REMEDIES["webhook is active"])
        self._call("getChat", dict, {"chat_id": int(self.settings.recipient.partition("/")[0])})
        return f"@{name} can write to chat {self.settings.recipient}"

    def confirm(self, message: Incoming) -> None:
        """Until a press is answered, its button shows a spinner."""
        if press := message.id.partition(":press:")[2]:
            try:
                self._call("answerCallbackQuery", bool, {"callback_query_id": press})
            except ChannelError as error:
                if not error.is_refusal:  # Telegram takes an answer for only a few seconds
                    raise

    def _updates(self, wait: float, **offset: int) -> dict[int, Any]:
        request = {"limit": BATCH, "timeout": math.ceil(wait), "allowed_updates": ["message", "callback_query"]}
        updates = self._call("getUpdates", list, request | offset, wait=wait)
        return {number.update_id: update for update in updates if (number := chat.read_as(_Numbered, update))}

    def _incoming(self, update: Update, earliest: int) -> Incoming | None:
        if update.callback_query:
            return self._pressed(update.callback_query)
        if update.message and update.message.date >= earliest:
            return self._said(update.message)
        return None

    def _pressed(self, press: Press) -> Incoming | None:
        label = press.data.partition(" ")[0]
        if label not in BUTTONS:
            return None
        thread, replies_to = (press.message.thread, [self._name(press.message)]) if press.message else ("", [])
        return Incoming(
            f"{self._bot}:press:{press.id}", str(press.sender.id), True, label, thread, replies_to, press.data
        )

    def _said(self, message: Message) -> Incoming | None:
        if not message.sender or message.sender.is_bot or not message.has_content or not self._is_for_holon(message):
            return None
        own = message.parent if self._is_own(message.parent) else None
        return Incoming(
            id=self._name(message),
            sender=str(message.sender.id),
            is_authenticated=True,
            text="" if message.is_borrowed else self._without_bot_name(message.words),
            thread=message.thread,
            replies_to=[self._name(own)] if own else [],
            quoted=own.text if own else "",
            fetch_files=partial(self._files, message),
        )

    def _is_for_holon(self, message: Message) -> bool:
        """In a group, people also talk to each other and to other bots."""
        if message.chat.type == "private" or self._is_own(message.parent):
            return True
        if self._without_bot_name(message.words) != message.words:
            return True
        is_at_home = self.settings.recipient in (message.place, str(message.chat.id))
        return is_at_home and not message.parent and not re.match(r"(/\w+)?@\w", message.words)

    def _is_own(self, message: Message | None) -> bool:
        return bool(message and message.sender and str(message.sender.id) == self._bot)

    def _without_bot_name(self, text: str) -> str:
        address = re.match(r"(/\w+)?@(\w+)[:,]?\s*", text)
        if not address or address[2].lower() != self._username.lower():
            return text
        return f"{address[1] or ''} {text[address.end() :]}".strip()

    @cached_property
    def _username(self) -> str:
        return self._call("getMe", User, {}).username

    def _name(self, message: Message) -> str:
        """Each chat counts its messages by itself, and a private chat has the same id with every bot."""
        return f"{self._bot}:{message.chat.id}:{message.message_id}"

    def _files(self, message: Message) -> list[Upload]:
        files = self._attached(message)
        if message.is_borrowed and message.words:
            files.insert(0, Upload("forwarded message", message.words.encode()))
        if (parent := message.parent) and not self._is_own(parent):
            if parent.words:
                files.append(Upload("message that was replied to", parent.words.encode()))
            files += self._attached(parent)
        elif message.quote and not parent:
            files.append(Upload("message that was replied to", message.quote.text.encode()))
        return files

    def _attached(self, message: Message) -> list[Upload]:
        if message.photo:
            return [self._download("photo.jpg", max(message.photo, key=lambda size: size.width * size.height))]
        if kind := message.unreadable_kind:
            return [files.unreadable(kind)]
        if message.document:
            return [self._download(message.document.file_name or "file", message.document)]
        return []

    def _download(self, name: str, file: Attachment) -> Upload:
        if file.file_size > LARGEST:
            return files.too_large(name)
        try:
            path = self._call("getFile", Attachment, {"file_id": file.file_id}).file_path
        except ChannelError as error:
            if error.is_refusal:
                return files.left_out(name, str(error))
            raise
        with self._service.request("GET", f"/file/bot{self.token}/{quote(path)}", headers={}) as response:
            return files.downloaded(name, response)

    def _call(
        self, method: str, kind: type[T], request: dict[str, Any], *, wait: float = 0, is_in_thread: bool = False
    ) -> T:
        path, body = f"/bot{self.token}/{method}", json.dumps(request).encode()
        headers = {"Content-Type": "application/json"}
        with self._service.request("POST", path, headers=headers, body=body, wait=wait) as response:
            answer = chat.json_object(response)
        if not answer.get("ok"):
            raise self._failure(response.status, answer, is_in_thread)
        return chat.answer_as(kind, answer.get("result"), self._service.url)

    def _failure(self, status: int, answer: dict[str, Any], is_in_thread: bool) -> ChannelError:
        if status >= 500:
            return ChannelError(f"Telegram has failed (HTTP {status}); it will be tried again", is_doubtful=True)
        details = chat.read_as(dict[str, int], answer.get("parameters")) or {}
        if status == 429:
            return ChannelError("Telegram asks for fewer requests", retry_after=details.get("retry_after", 1))
        if "description" not in answer:
            return chat.strange_answer(self._service.url)
        description = one_line(str(answer["description"]).replace(self.token, "…"), 200)
        remedy = next((remedy for sign, remedy in _REMEDIES.items() if sign in description.lower()), "")
        if new_id := details.get("migrate_to_chat_id"):
            remedy += f", {new_id}"
        return ChannelError(
            f'Telegram says "{description}"' + (f"; {remedy}" if remedy else ""),
            is_refusal=status in (400, 403) and (is_in_thread or not remedy),
        )


def _as_code(text: str, *, is_whole: bool) -> list[dict[str, str | int]]:
    """Entities, unlike markup, leave the text as it is."""
    words = list(re.finditer(_LIVE_WORD, text))
    if is_whole or len(words) > MOST_ENTITIES:
        return [{"type": "pre", "offset": 0, "length": _units(text)}]
    return [{"type": "code", "offset": _units(text[: word.start()]), "length": len(word[0])} for word in words]


def _units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2
