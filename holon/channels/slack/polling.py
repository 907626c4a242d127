"""Finding what is new in a Slack channel with few requests.

The history leaves out replies, but gives the time of each thread's latest. So one request covers every recent thread,
and older ones are either asked for by name, or found by going through the history a page at a time.
"""

import random
from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec import Struct

from holon.channels.base import ChannelError, Threads
from holon.channels.slack.api import Api, Message

PAGE = 100  # messages
GLANCE = 15  # messages, for the looks that come every second or so
SPARE = 5  # messages, which may come before the size of a glance is next worked out
MOST_THREADS = 10  # with news, in one look
MOST_MARKS = 100
TURNS_OF_ONE_POLL = 8  # old threads, so that a poll in every 10 seconds is within the limit


class Cursor(Struct):
    """Each time is a message's `ts`, and says how far reading has come."""

    channel: str
    top: str  # outside threads
    floor: str  # in a thread that has no mark
    marks: dict[str, str] = {}  # by the thread's root
    pages: list[str] = []  # History comes newest first, so these are the ends of a backlog's pages, the oldest last.
    older: str = ""  # where the search of the older history for replies goes on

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
        self._glance = GLANCE
        self._has_looked_back = False  # in this poll
        self.is_behind = False  # the last look has left something for the next

    def look(self, cursor: Cursor, roots: Threads, *, is_deep: bool, is_paced: bool) -> list[Found]:
        """Moves the cursor past what it gives. `roots` begin the threads to ask for by name."""
        self.is_behind, named = True, [*roots.asking, *roots.recent]
        is_catching_up = bool(cursor.pages)
        latest = cursor.pages[-1] if is_catching_up else ""
        page, has_more = self._api.history(cursor.channel, PAGE if is_deep or is_catching_up else self._glance, latest)
        if has_more and len(page) < 2:
            raise ChannelError("Slack gives empty pages of the channel's history; it will be tried again")
        if has_more and page[0].ts > cursor.top:
            cursor.pages.append(page[0].ts)
            return []

        news = self._threads_with_news(cursor, page, named)
        found = self._read_news(cursor, news, named)
        if len(news) > MOST_THREADS:
            return found  # `top` stays, so that this page is seen again

        found += [Found(message) for message in page if message.ts > cursor.top and not _is_reply(message)]
        cursor.top = max([cursor.top, *(message.ts for message in page)])
        if is_catching_up:
            cursor.pages.pop()
            return found

        self.is_behind = False
        covered = {message.ts for message in page} | set(news)
        for root in self._whose_turn(roots, covered, self._turns(is_paced=is_paced, has_news=bool(news))):
            found += self._read(cursor, root, named)
        if has_more and not self._has_looked_back:
            found += self._search_an_older_page(cursor, page[0].ts, named)
        self._has_looked_back = True
        if is_deep:
            self._glance = _reaching(roots.asking, page)
            _drop_old_marks(cursor, named)
        return found

    def _search_an_older_page(self, cursor: Cursor, first: str, named: Sequence[str]) -> list[Found]:
        """One in each poll, from `first` back to the channel's beginning, and then again."""
        page, has_more = self._api.history(cursor.channel, PAGE, cursor.older or first)
        news = self._threads_with_news(cursor, page, named)
        if len(news) <= MOST_THREADS:
            cursor.older = page[0].ts if has_more and page else ""
        return self._read_news(cursor, news, named)

    def _read_news(self, cursor: Cursor, news: dict[str, str], named: Sequence[str]) -> list[Found]:
        return [each for root in list(news)[:MOST_THREADS] for each in self._read(cursor, root, named, news[root])]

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

    def _turns(self, *, is_paced: bool, has_news: bool) -> int:
        """How many old threads this look may read. A paced one can afford one request for a thread."""
        if is_paced:
            return 0 if has_news else 1
        return 0 if self._has_looked_back else TURNS_OF_ONE_POLL

    def _whose_turn(self, roots: Threads, covered: set[str], turns: int) -> list[str]:
        """The open questions share every other turn, and the rest share those between."""
        asking = [root for root in roots.asking if root not in covered]
        others = [root for root in roots.recent if root not in covered and root not in asking]
        groups = [group for group in (asking, others) if group]
        chosen = []
        for _ in range(turns if groups else 0):
            self._turn += 1
            place, group = divmod(self._turn, len(groups))
            chosen.append(groups[group][place % len(groups[group])])
        return list(dict.fromkeys(chosen))


def _reaching(asking: Sequence[str], page: list[Message]) -> int:
    """How many of the newest messages a glance must take, to see the open questions that are on this page."""
    depths = [depth for depth, message in enumerate(reversed(page), 1) if message.ts in asking]
    return min(max([GLANCE, *(depth + SPARE for depth in depths)]), PAGE)


def _is_reply(message: Message) -> bool:
    return message.thread_ts not in ("", message.ts)


def _drop_old_marks(cursor: Cursor, named: Sequence[str]) -> None:
    """The floor rises in their place, so that nothing is read again. Named threads may be unread, and keep theirs."""
    marks = sorted(ts for root, ts in cursor.marks.items() if root not in named)
    if len(marks) > MOST_MARKS:
        kept = {root: cursor.mark(root) for root in named}
        cursor.floor = max(cursor.floor, marks[-MOST_MARKS // 2])
        cursor.marks = {root: ts for root, ts in cursor.marks.items() if ts > cursor.floor} | kept
