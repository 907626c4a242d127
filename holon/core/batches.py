"""Which of a channel's letters go out next, and when. Only news is folded; a question or a reply goes alone."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from holon.core.letters import FLOOD, Letter

FLOOD_WINDOW = timedelta(minutes=10)  # more than FLOOD pieces of news within this are a flood too
DIGEST_EVERY = timedelta(minutes=1)  # while it lasts


class Batch(NamedTuple):
    positions: list[int]  # several are a digest
    due_at: datetime


def is_news(letter: Letter) -> bool:
    return not (letter.asks or letter.thread or letter.kind == "response")


def next_batch(letters: Sequence[Letter], news_sent_at: Sequence[datetime], now: datetime) -> Batch:
    """`letters` are oldest first. News is never held back in front of a letter that someone is waiting for."""
    news = [position for position, letter in enumerate(letters) if is_news(letter)]
    lately = [at for at in news_sent_at if now - FLOOD_WINDOW < at <= now]
    if not is_news(letters[0]) or (len(news) <= FLOOD and len(lately) < FLOOD):
        return Batch([0], now)
    may_wait = len(lately) >= FLOOD and len(news) == len(letters)
    return Batch(news, max(lately) + DIGEST_EVERY if may_wait else now)
