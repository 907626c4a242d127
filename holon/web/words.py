"""Times, amounts and messages as the page words them."""

from datetime import datetime, timedelta, tzinfo

from holon.core.status import Headline
from holon.views.items import ItemInfo

_NEVER_NAMES = {
    *("a", "an", "the", "it", "its", "no", "not", "nothing", "that", "there", "this", "only", "what", "once", "until"),
    *("waiting", "retrying", "mend", "read", "tell", "verified", "timer", "hook", "channel", "callback", "checkpoints"),
}


def span(duration: timedelta) -> str:
    """In its largest unit, and the next as well while that still matters."""
    seconds = round(abs(duration).total_seconds())
    if seconds >= 2 * 86_400:
        return f"{round(seconds / 86_400)} days"
    hours, minutes = divmod(seconds // 60, 60)
    if hours:
        return f"{hours} h {minutes} min" if minutes and hours < 6 else f"{hours} h"
    return f"{minutes} min" if minutes else f"{seconds} s"


def distance(instant: datetime, now: datetime) -> str:
    if instant > now:
        return f"in {span(instant - now)}"
    return f"{span(now - instant)} ago" if now - instant >= timedelta(minutes=1) else "just now"


def local(instant: datetime, now: datetime, zone: tzinfo) -> str:
    """In the machine's zone, which is that of its timers."""
    there, today = instant.astimezone(zone), now.astimezone(zone)
    if there.date() == today.date():
        return f"{there:%H:%M}"
    return f"{there:%a %-d %b, %H:%M}" if there.year == today.year else f"{there:%-d %b %Y, %H:%M}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def short_number(number: float) -> str:
    for size, letter in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if number >= size * 0.9995:
            return f"{number / size:.3g}{letter}"
    return f"{number:.0f}"


def money(amount: float) -> str:
    """With no sign, since prices may be in any currency."""
    return f"{amount:,.2f}".removesuffix(".00") if amount >= 0.01 or not amount else "<0.01"


def doing(agent: Headline) -> str:
    """What it asks has a card of its own, so its line only says that it asks."""
    kinds = [notice.kind for notice in agent.notices if notice.is_waiting]
    if agent.state != "waiting_on_you" or not kinds:
        return agent.detail
    wanted = {"approval": "your approval of a command", "question": "your answer to a question"}
    return "waiting for " + ", and for ".join(
        wanted.get(kind, "you to unblock an item") for kind in dict.fromkeys(kinds)
    )


def reason_of(item: ItemInfo) -> str:
    """Why it is not runnable."""
    return f"Waiting for {item.reason}" if item.reason == str(item.file.wait) else item.reason


def sentence(text: str) -> str:
    """Holon's messages are written to follow "holon: ". A first word that may be a name keeps its case."""
    if text.partition(" ")[0] in _NEVER_NAMES:
        text = text[0].upper() + text[1:]
    return text if not text or text.endswith((".", "?", "!", "…")) else f"{text}."
