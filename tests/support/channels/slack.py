"""A stand-in for Slack's Web API. tests/test_slack.py has slack-sdk judge it."""

import gzip
import json
import re
from html import escape

from support.channels.base import Seen
from support.channels.stand_in import Answer, StandIn

TOKEN = "xoxb-stand-in-token"
BOT, OPERATOR, STRANGER = "U0HOLON", "U0OPERATOR", "U0STRANGER"
DIRECT, CHANNEL, UNJOINED = "D0OPERATOR", "C0JOINED", "C0UNJOINED"


class Refused(Exception):
    pass


class SlackService(StandIn):
    SENDS, POLLS = "chat.postMessage", ("conversations.history", "conversations.replies")

    def __init__(self, folder):
        super().__init__(folder)
        self.settings = {"kind": "slack", "url": f"{self.url}/api", "token_env": "SLACK_TOKEN", "allow": [OPERATOR]}
        self.secrets = {"SLACK_TOKEN": TOKEN}
        self.scopes = ["chat:write", "im:write", "im:history", "channels:history", "files:read"]
        self.channels = {DIRECT: {}, CHANNEL: {}, UNJOINED: {}}  # the messages of each, by ts
        self.longest_page = 999  # Slack may give fewer messages than were asked for
        self.files = {}  # by path
        self._seen = []
        self._last_microsecond = 0

    # The operator's end

    def seen(self):
        return list(self._seen)

    def say(self, text, files=None, *, stranger=False, channel=DIRECT, is_raw=False, **fields):
        """A stranger is let into the direct messages too, as into a channel."""
        message = {"user": STRANGER if stranger else OPERATOR, "text": text if is_raw else _as_sent(text)}
        if files:
            message["files"] = [self.file(name, data) for name, data in files.items()]
        return self._add(channel, message | fields)["ts"]

    def reply(self, seen, text, *, stranger=False):
        """Gives the thread's name, since a reply to a reply stands in the same thread."""
        root = seen.raw.get("thread_ts", seen.raw["ts"])
        self.say(text, stranger=stranger, channel=seen.raw["channel"], thread_ts=root)
        return root

    def file(self, name, data):
        self.files[path := f"/files-pri/T0-F{len(self.files)}/file"] = data
        mimetype = {"png": "image/png", "m4a": "audio/mp4"}.get(name.rpartition(".")[2], "text/plain")
        return {"name": name, "mimetype": mimetype, "size": len(data), "url_private": self.url + path}

    def delete(self, ts, channel=DIRECT):
        with self.changed:
            if self.channels[channel].pop(ts).get("latest_reply"):
                stone = {"subtype": "tombstone", "user": "USLACKBOT", "text": "This message was deleted."}
                replies = [each["ts"] for each in self.channels[channel].values() if each.get("thread_ts") == ts]
                self.channels[channel][ts] = {"ts": ts, "thread_ts": ts, "latest_reply": replies[-1], **stone}

    def _add(self, channel, fields):
        with self.changed:
            self._last_microsecond = max(self._last_microsecond + 1, int(self.now() * 10**6) + 1)
            message = {"type": "message", "ts": "{}.{:06}".format(*divmod(self._last_microsecond, 10**6)), **fields}
            self.channels[channel][message["ts"]] = message
            if root := self.channels[channel].get(message.get("thread_ts")):
                root |= {"thread_ts": root["ts"], "latest_reply": message["ts"]}
                root["reply_count"] = root.get("reply_count", 0) + 1
            return message

    # The app's end

    def answer(self, request):
        is_known = request.headers["Authorization"] == f"Bearer {self.secrets['SLACK_TOKEN']}"
        if request.path.startswith("/files-pri/"):
            if not (is_known and "files:read" in self.scopes):
                return Answer(302, b"", {"Location": f"{self.url}/?redir={request.path}"})
            found = self.files.get(request.path)
            return Answer(404, b"") if found is None else Answer(200, found, {"Content-Type": "text/plain"})
        if not request.path.startswith("/api/"):
            return Answer(404, b"<html>Not Found</html>", {"Content-Type": "text/html"})
        try:
            if not is_known:
                raise Refused({"error": "invalid_auth"})
            if not (method := getattr(self, "_" + request.method.replace(".", "_"), None)):
                raise Refused({"error": "unknown_method"})
            body = {"ok": True, **method(**request.values)}
        except Refused as refusal:
            body = {"ok": False, **refusal.args[0]}
        data, headers = json.dumps(body).encode(), {"X-OAuth-Scopes": ",".join(self.scopes)}
        if "gzip" in request.headers.get("Accept-Encoding", ""):
            return Answer(200, gzip.compress(data, 1), headers | {"Content-Encoding": "gzip"})
        return Answer(200, data, headers)

    def rate_limit(self):
        return Answer(429, {"ok": False, "error": "ratelimited"}, {"Retry-After": self.retry_after})

    def refusal(self):
        """Slack refuses with the status 200."""
        return Answer(200, {"ok": False, "error": "invalid_blocks"})

    def _need(self, scope):
        if scope not in self.scopes:
            raise Refused({"error": "missing_scope", "needed": scope, "provided": ",".join(self.scopes)})

    def _messages(self, channel, scope=None):
        if channel not in self.channels or channel == UNJOINED:
            raise Refused({"error": "not_in_channel" if channel == UNJOINED else "channel_not_found"})
        self._need(scope or ("im:history" if channel == DIRECT else "channels:history"))
        return self.channels[channel]

    def _auth_test(self):
        return {"team": "Workspace", "team_id": "T0", "user": "holon", "user_id": BOT, "bot_id": "B0HOLON"}

    def _conversations_open(self, users):
        self._need("im:write")
        if users != OPERATOR:
            raise Refused({"error": "user_not_found"})
        return {"channel": {"id": DIRECT}}

    def _chat_postMessage(self, channel, text="", blocks=(), thread_ts=None, **options):
        messages = self._messages(channel, "chat:write")
        blocks = json.loads(blocks) if isinstance(blocks, str) else list(blocks)
        if not (text or blocks):
            raise Refused({"error": "no_text"})
        pieces = [piece for block in blocks for part in block["elements"] for piece in part["elements"]]
        if not all(piece.get("text") for piece in pieces):
            raise Refused({"error": "invalid_blocks"})
        message = {"user": BOT, "bot_id": "B0HOLON", "text": text[:40_000], "blocks": blocks}
        if thread_ts in messages:  # otherwise it goes to the channel
            message["thread_ts"] = thread_ts
        message = dict(self._add(channel, message))
        shown = "".join(piece["text"] for piece in pieces) or text
        self._seen.append(Seen(shown, [], message.get("thread_ts"), {**message, **options, "channel": channel}))
        return {"channel": channel, "ts": message["ts"], "message": message}

    def _conversations_history(self, channel, **paging):
        def is_listed(message):
            return message.get("thread_ts") in (None, message["ts"]) or message.get("subtype") == "thread_broadcast"

        return self._page(sorted(filter(is_listed, self._messages(channel).values()), key=_time)[::-1], **paging)

    def _conversations_replies(self, channel, ts, **paging):
        """The root comes with every page."""
        messages = self._messages(channel)
        if ts not in messages:
            raise Refused({"error": "thread_not_found"})
        page = self._page([each for each in messages.values() if each.get("thread_ts") == ts != each["ts"]], **paging)
        return page | {"messages": [messages[ts], *page["messages"]]}

    def _page(self, messages, oldest=0, latest="inf", inclusive="false", limit=100, cursor="from:0"):
        ends = (float(oldest), float(latest))
        with_ends = inclusive in ("true", "1")
        messages = [each for each in messages if ends[0] < _time(each) < ends[1] or (with_ends and _time(each) in ends)]
        start = int(cursor.removeprefix("from:"))
        end = start + min(int(limit), self.longest_page)
        page = {"messages": messages[start:end], "has_more": end < len(messages)}
        return page | ({"response_metadata": {"next_cursor": f"from:{end}"}} if page["has_more"] else {})


def _time(message):
    return float(message["ts"])


def _as_sent(typed):
    return re.sub(r"https?://\S+", r"<\g<0>>", escape(typed, quote=False))
