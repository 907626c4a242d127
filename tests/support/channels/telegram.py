"""A stand-in for Telegram's Bot API. tests/test_telegram.py has python-telegram-bot judge it."""

import json
import re
from itertools import count

from support.channels.base import Seen
from support.channels.stand_in import Answer, StandIn

TOKEN = "7000000001:AAH-stand_in-token-0123456789abcdefg"
BOT = {"id": 7000000001, "is_bot": True, "first_name": "Holon", "username": "holon_test_bot"}
OPERATOR = {"id": 5000000001, "is_bot": False, "first_name": "Operator"}
STRANGER = {"id": 5000000002, "is_bot": False, "first_name": "Stranger"}
GROUP, FORUM, TOPIC = -1001000000001, -1001000000002, 7

_FOUND_IN_PLAIN_TEXT = {
    "mention": r"(?a)\B@\w{3,32}\b",
    "bot_command": r"(?a)(?<![\w/<>])/\w{1,64}(@\w{3,32})?(?![\w/<>])",
    "url": r"https?://\S+",
}
_STRUCTURED = {"entities", "link_preview_options", "reply_parameters", "reply_markup", "allowed_updates"}


class Refused(Exception):
    pass


class TelegramService(StandIn):
    has_buttons = True
    SENDS, POLLS = "sendMessage", ("getUpdates",)

    def __init__(self, folder):
        super().__init__(folder)
        self.settings = {"kind": "telegram", "url": self.url, "token_env": "TELEGRAM_TOKEN"}
        self.settings["allow"] = [str(OPERATOR["id"])]
        self.secrets = {"TELEGRAM_TOKEN": TOKEN}
        self.chats = {
            OPERATOR["id"]: {"type": "private", "first_name": "Operator"},
            STRANGER["id"]: {"type": "private", "first_name": "Stranger"},
            GROUP: {"type": "supergroup", "title": "Group"},
            FORUM: {"type": "supergroup", "title": "Forum", "is_forum": True},
        }
        self.blocked = set()  # users who have blocked the bot
        self.webhook = ""
        self.next_update_id = 800_000_000  # after a quiet week, Telegram picks another at random
        self.updates = []  # those that are not confirmed
        self.unanswered_presses = set()
        self.messages = {}  # by name
        self.files = {}  # by id
        self._seen = []
        self._numbers = count(100)
        self._poller = None

    # The operator's end

    def seen(self):
        return list(self._seen)

    def say(self, text, files=None, *, stranger=False, chat=None, topic=None, **fields):
        """Files are a message each, and the first has the text for its caption."""
        sender = STRANGER if stranger else OPERATOR
        contents = [self._attachment(name, data) for name, data in (files or {}).items()] or [{}]
        if text and files:
            contents[0]["caption"] = text
        elif text:
            contents[0] |= {"text": text, **_with_entities(text, [])}
        with self.changed:
            messages = [self._message(sender, chat or sender["id"], topic, content | fields) for content in contents]
            for message in messages:
                self.deliver(message=message)
        return _name(messages[0])

    def reply(self, seen, text, *, stranger=False):
        """A stranger is let into the same chat, as in a group."""
        place = {"chat": seen.raw["chat"]["id"], "topic": seen.raw.get("message_thread_id")}
        return self.say(text, stranger=stranger, reply_to_message=_without_parent(seen.raw), **place)

    def press(self, seen, label, *, stranger=False):
        (data,) = (button["callback_data"] for button in _buttons(seen.raw) if button["text"] == label)
        press = {"id": str(4 * 10**18 + next(self._numbers)), "chat_instance": "1", "message": seen.raw, "data": data}
        self.unanswered_presses.add(press["id"])
        self.deliver(callback_query={**press, "from": STRANGER if stranger else OPERATOR})
        return _name(seen.raw)

    def edit(self, name, text):
        self.deliver(edited_message={**self.messages[name], "text": text, "edit_date": int(self.now())})

    def deliver(self, **update):
        """Whatever `allowed_updates` says, as for an update that is older than that setting."""
        with self.changed:
            self.updates.append({"update_id": self.next_update_id, **update})
            self.next_update_id += 1
            self.changed.notify_all()

    def _attachment(self, name, data):
        if name.endswith((".jpg", ".png")):
            sizes = {90: b"a thumbnail", 1280: data}
            return {"photo": [{**self._file(data), "width": side, "height": side} for side, data in sizes.items()]}
        return {"document": {**self._file(data), "file_name": name}}

    def _file(self, data):
        self.files[file_id := f"file{next(self._numbers)}"] = data
        return {"file_id": file_id, "file_unique_id": file_id, "file_size": len(data)}

    def _message(self, sender, chat_id, topic, content):
        head = {"from": sender, "chat": {"id": chat_id, **self.chats[chat_id]}, "date": int(self.now())}
        message = {"message_id": next(self._numbers), **head}
        if topic:
            head |= {"message_thread_id": topic, "is_topic_message": True}
            creation = {"message_id": topic, "forum_topic_created": {"name": "Topic", "icon_color": 7322096}}
            message |= {**head, "reply_to_message": head | creation}
        self.messages[_name(message)] = message = message | content
        return message

    # The bot's end

    def answer(self, request):
        route = re.fullmatch(r"(/file)?/bot([^/]+)/(.+)", request.path)
        if not route:
            return _error(404, "Not Found")
        if route[2] != self.secrets["TELEGRAM_TOKEN"]:
            return _error(401, "Unauthorized")
        if route[1]:
            return Answer(200, self.files[request.method]) if request.method in self.files else _error(404, "Not Found")
        if not (method := getattr(self, f"_{route[3]}", None)):
            return _error(404, "Not Found")
        values = {
            key: json.loads(value) if key in _STRUCTURED and isinstance(value, str) else value
            for key, value in request.values.items()
        }
        try:
            result = method(**values)
        except Refused as refusal:
            return _error(*refusal.args)
        return None if self.is_down else Answer(200, {"ok": True, "result": result})

    def rate_limit(self):
        return _error(429, f"Too Many Requests: retry after {self.retry_after}", retry_after=self.retry_after)

    def refusal(self):
        return _error(400, "Bad Request: ENTITIES_TOO_LONG")

    def _getMe(self):
        return BOT

    def _getWebhookInfo(self):
        return {"url": self.webhook, "has_custom_certificate": False, "pending_update_count": len(self.updates)}

    def _getChat(self, chat_id):
        if int(chat_id) not in self.chats:
            raise Refused(400, "Bad Request: chat not found")
        kinds = ["unlimited_gifts", "limited_gifts", "unique_gifts", "premium_subscription", "gifts_from_channels"]
        rest = {"accent_color_id": 0, "max_reaction_count": 11, "accepted_gift_types": dict.fromkeys(kinds, False)}
        return {"id": int(chat_id), **self.chats[int(chat_id)], **rest}

    def _getUpdates(self, offset=0, limit=100, timeout=0, allowed_updates=()):
        if self.webhook:
            raise Refused(409, "Conflict: can't use getUpdates method while webhook is active; use deleteWebhook")
        self.updates = [update for update in self.updates if update["update_id"] >= int(offset)]
        self._poller = poller = object()
        self.changed.notify_all()
        self.changed.wait_for(lambda: self.updates or self._poller is not poller or self.is_down, int(timeout))
        if self._poller is not poller:
            raise Refused(409, "Conflict: terminated by other getUpdates request; make sure that only one bot runs")
        return self.updates[: min(int(limit), 100)]

    def _sendMessage(
        self,
        chat_id,
        text,
        entities=(),
        link_preview_options=None,
        message_thread_id=0,
        reply_parameters=None,
        reply_markup=None,
    ):
        chat, topic = self._getChat(chat_id), int(message_thread_id)
        text = re.sub(r"[\x00-\x08\x0b-\x1f]", " ", re.sub(r"[\r\u2028-\u202e]", "", text)).strip()
        if chat["id"] in self.blocked:
            raise Refused(403, "Forbidden: bot was blocked by the user")
        if topic and (chat["id"], topic) != (FORUM, TOPIC):
            raise Refused(400, "Bad Request: message thread not found")
        if not 0 < _units(text) <= 4096:
            raise Refused(400, "Bad Request: message is too long" if text else "Bad Request: message text is empty")
        if any(entity["offset"] + entity["length"] > _units(text) for entity in entities):
            raise Refused(400, "Bad Request: entity ends after the end of the text")
        content = {"text": text, **_with_entities(text, entities[:100])}
        if link_preview_options:
            content["link_preview_options"] = link_preview_options
        if "inline_keyboard" in (reply_markup or {}):
            content["reply_markup"] = reply_markup
        if any(not 0 < len(button["callback_data"].encode()) <= 64 for button in _buttons(content)):
            raise Refused(400, "Bad Request: BUTTON_DATA_INVALID")
        parent = reply_parameters and self.messages.get(f"{chat['id']}:{reply_parameters['message_id']}")
        if parent:
            content["reply_to_message"] = _without_parent(parent)
        elif reply_parameters and not reply_parameters.get("allow_sending_without_reply"):
            raise Refused(400, "Bad Request: message to be replied not found")
        message = self._message(BOT, chat["id"], topic, content)
        labels = [button["text"] for button in _buttons(message)]
        self._seen.append(Seen(text, labels, _name(parent) if parent else None, message))
        return message

    def _answerCallbackQuery(self, callback_query_id):
        if callback_query_id not in self.unanswered_presses:
            raise Refused(400, "Bad Request: query is too old and response timeout expired or query ID is invalid")
        self.unanswered_presses.remove(callback_query_id)
        return True

    def _getFile(self, file_id):
        if file_id not in self.files:
            raise Refused(400, "Bad Request: invalid file_id")
        if len(self.files[file_id]) > 20 * 2**20:
            raise Refused(400, "Bad Request: file is too big")
        return {"file_id": file_id, "file_unique_id": file_id, "file_path": f"documents/{file_id}"}


def _with_entities(text, given):
    """Telegram finds mentions, commands and links by itself, except where they touch code."""
    code = [(each["offset"], each["offset"] + each["length"]) for each in given if each["type"] in ("code", "pre")]
    entities = list(given)
    for kind, pattern in _FOUND_IN_PLAIN_TEXT.items():
        for match in re.finditer(pattern, text):
            offset, length = _units(text[: match.start()]), _units(match[0])
            if not any(start < offset + length and offset < end for start, end in code):
                entities.append({"type": kind, "offset": offset, "length": length})
    return {"entities": entities} if entities else {}


def _error(status, description, **parameters):
    body = {"ok": False, "error_code": status, "description": description}
    return Answer(status, body | ({"parameters": parameters} if parameters else {}))


def _name(message):
    return f"{message['chat']['id']}:{message['message_id']}"


def _without_parent(message):
    return {key: value for key, value in message.items() if key != "reply_to_message"}


def _buttons(message):
    return [button for row in message.get("reply_markup", {}).get("inline_keyboard", []) for button in row]


def _units(text):
    return len(text.encode("utf-16-le")) // 2
