"""Finding what is new in a Slack channel with few requests.

The history leaves out replies, but gives the time of each thread's latest. So one request covers every recent thread,
and only older ones have to be asked for by name.
"""

import random
from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec import Struct

from holon.channels.base import ChannelError
from holon.channels.slack_api import Api, Message

PAGE = 100  # messages
GLANCE = 15  # messages, for the looks that come every second or so
MOST_THREADS = 10  # with news, in one look
MOST_MARKS = 100
TURNS_OF_ONE_POLL = 14  # which read 8 old threads at most, so that a poll in every 10 seconds is within the limit


class Cursor(Struct):
    """Each time is a message's `ts`, and says how far reading has come."""

    channel: str
    top: str  # outside threads
    floor: str  # in a thread that has no mark
    marks: dict[str, str] = {}  # by the thread's root
    pages: list[str] = []  # History comes newest first, so these are the ends of a backlog's pages, the oldest last.

    def mark(self, root: str) -> str:
        return self.marks.get(root, self.floor)


class Found(NamedTuple):
    message: Message
    earlier: Sequence[Message] = ()  # in its thread, from the root on


class Poller:
    def __init__(self, api: Api, is_followed: Callable[[Message], bool]) -> None:
        self._api = api
        self._is_followed = is_followed
        self._turn = random.randrange(2**20)  # so that polls from separate processes do not all ask for the same
        self.is_behind = False  # the last look has left something for the next

    def look(self, cursor: Cursor, named: Sequence[str], *, is_deep: bool, is_paced: bool) -> list[Found]:
        """Moves the cursor past what it gives. `named` are the roots of threads to read however old they are."""
        self.is_behind = True
        is_catching_up = bool(cursor.pages)
        latest = cursor.pages[-1] if is_catching_up else ""
        page, has_more = self._api.history(cursor.channel, PAGE if is_deep or is_catching_up else GLANCE, latest)
        if has_more and len(page) < 2:
            raise ChannelError("Slack gives empty pages of the channel's history; it will be tried again")
        if has_more and page[0].ts > cursor.top:
            cursor.pages.append(page[0].ts)
            return []

        news = self._threads_with_news(cursor, page, named)
        found = []
        for root in list(news)[:MOST_THREADS]:
            found += self._read(cursor, root, named, news[root])
        if len(news) > MOST_THREADS:
            return found  # `top` stays, so that this page is seen again

        found += [Found(message) for message in page if message.ts > cursor.top and not _is_reply(message)]
        cursor.top = max([cursor.top, *(message.ts for message in page)])
        if is_catching_up:
            cursor.pages.pop()
            return found

        self.is_behind = False
        if not (is_paced and news):  # a paced look can afford one request for a thread
            covered = {message.ts for message in page} | set(news)
            old = [root for root in named if root not in covered]
            for root in self._whose_turn(old, 1 if is_paced else TURNS_OF_ONE_POLL):
                found += self._read(cursor, root, named)
        if is_deep:
            _drop_old_marks(cursor, named)
        return found

    def _threads_with_news(self, cursor: Cursor, page: list[Message], named: Sequence[str]) -> dict[str, str]:
        """The time of the news, by root. A reply is in the history if it was also sent to the channel."""
        latest: dict[str, str] = {}
        for message in page:
            if _is_reply(message):
                latest[message.thread_ts] = max(message.ts, latest.get(message.thread_ts, ""))
            elif message.ts in named or self._is_followed(message):
                latest[message.ts] = message.latest_reply
        return {root: ts for root, ts in latest.items() if ts > cursor.mark(root)}

    def _read(self, cursor: Cursor, root: str, named: Sequence[str], latest: str = "") -> list[Found]:
        mark = cursor.mark(root)
        thread = self._api.thread(cursor.channel, root, PAGE, mark)
        unread = [number for number, message in enumerate(thread) if message.ts > mark and message.ts != root]
        if unread:
            cursor.marks[root] = thread[-1].ts
        elif latest and not thread:  # it has been deleted
            cursor.marks[root] = latest
        if unread and (root in named or self._is_followed(thread[0])):
            return [Found(thread[number], thread[:number]) for number in unread]
        return []

    def _whose_turn(self, roots: list[str], turns: int) -> list[str]:
        """The first, which is an open question if any is, has every other turn."""
        if len(roots) < 2:
            return roots
        rota = [root for other in roots[1:] for root in (roots[0], other)]
        self._turn += turns
        return list(dict.fromkeys(rota[(self._turn + turn) % len(rota)] for turn in range(turns)))


def _is_reply(message: Message) -> bool:
    return message.thread_ts not in ("", message.ts)


def _drop_old_marks(cursor: Cursor, named: Sequence[str]) -> None:
    """The floor rises in their place, so that nothing is read again. Named threads may be unread, and keep theirs."""
    marks = sorted(ts for root, ts in cursor.marks.items() if root not in named)
    if len(marks) > MOST_MARKS:
        kept = {root: cursor.mark(root) for root in named}
        cursor.floor = max(cursor.floor, marks[-MOST_MARKS // 2])
        cursor.marks = {root: ts for root, ts in cursor.marks.items() if ts > cursor.floor} | kept
