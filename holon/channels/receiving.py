"""Polling a channel. A message is journalled under the service's id, and only then acknowledged, so it counts once."""

import os
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial

from holon.channels import files, health, kinds, meaning
from holon.channels.base import Channel, ChannelError, Incoming, Threads
from holon.core.channel_settings import ChannelSettings
from holon.core.times import to_the_second
from holon.home.layout import Agent
from holon.home.postboxes import Parcel, Postbox, Receiving
from holon.system import clock, locks
from holon.work.enclosures import Upload
from holon.work.waking import note

REMEMBERED_MESSAGES = 2000
MOST_BATCHES = 20  # in one poll
MOST_THREADS = 50
MOST_DOWNLOADS = 3  # that fail; then the message goes on without its files, so as not to hold up later ones

# Where nothing stays to listen.
POLL_EVERY = timedelta(minutes=1)
POLL_EAGERLY_EVERY = timedelta(seconds=10)
EAGER_FOR = timedelta(minutes=5)  # after a question or a message


def poll(box: Postbox, settings: ChannelSettings, wait: float = 0) -> bool:
    """Returns whether it was ours to do, which it is not while another process listens."""
    box.make()
    with locks.lifetime_lock(box.receiving_lock) as won:
        if not won:
            return False
        os.utime(box.receiving_lock)
        receiving = box.receiving()
        try:
            _take_in_all(box, receiving, kinds.channel_for(box.home, settings), wait)
        except Exception as error:  # even a fault of ours must come to the operator's notice
            health.note_failure(box, receiving, error)
        if receiving != box.receiving():
            box.save(receiving)
    health.report(box, settings)
    return True


def due_at(box: Postbox) -> datetime:
    now, receiving = clock.now(), box.receiving()
    try:
        last = datetime.fromtimestamp(box.receiving_lock.stat().st_mtime, UTC)
    except FileNotFoundError:
        return now
    if last > now + POLL_EVERY:  # the clock has been set back
        return now
    return max(last + (POLL_EAGERLY_EVERY if is_eager(box) else POLL_EVERY), health.held_until(receiving) or last)


def is_eager(box: Postbox) -> bool:
    times = (box.receiving().active_at, box.sending().active_at)
    return any(at and timedelta() <= clock.now() - at < EAGER_FOR for at in times)


def _take_in_all(box: Postbox, receiving: Receiving, channel: Channel, wait: float) -> None:
    if receiving.since is None or receiving.since > clock.now():  # the clock may have been set back
        # The channel cannot be older than the last edit of its settings.
        receiving.since = min(datetime.fromtimestamp(box.home.config.stat().st_mtime, UTC), _first_use(box))
        box.save(receiving)
    for _ in range(MOST_BATCHES):
        messages, cursor = channel.receive(receiving.cursor, receiving.since, _threads(box), wait)
        new = [message for message in messages if message.id not in receiving.done]
        for message in new:
            _take_in(box, receiving, channel, message)
        may_have_more = new or (cursor != receiving.cursor and not wait)
        receiving.cursor, wait = cursor, 0
        health.note_success(receiving)
        if not may_have_more:
            return
        box.save(receiving)  # before the next request acknowledges them


def _take_in(box: Postbox, receiving: Receiving, channel: Channel, message: Incoming) -> None:
    if receiving.failures >= MOST_DOWNLOADS:
        message = message._replace(fetch_files=partial(_files_or_a_note, message))
    if ignored := meaning.act_on(box, channel.settings, receiving, message):
        receiving.ignored = f"{ignored}, at {to_the_second(clock.now())}"
    else:
        receiving.active_at = clock.now()
    receiving.done = [*receiving.done, message.id][-REMEMBERED_MESSAGES:]
    box.save(receiving)
    if not ignored:
        with suppress(ChannelError):
            channel.confirm(message)


def _files_or_a_note(message: Incoming) -> list[Upload]:
    try:
        return message.fetch_files()
    except ChannelError as error:
        return [files.left_out("a file", str(error))]


def _first_use(box: Postbox) -> datetime:
    """A message may come before the first poll, and before a later edit of the settings."""
    return min(box.set_up_at() or clock.now(), clock.now())


def _threads(box: Postbox) -> Threads:
    newest_first = list(box.sending().parcels.values())[::-1]
    asking = [parcel for parcel in newest_first if _may_be_open(box, parcel)]
    return Threads(asking=_parts_of(asking), recent=_parts_of(newest_first))


def _parts_of(parcels: list[Parcel]) -> list[str]:
    return [part for parcel in parcels[:MOST_THREADS] for part in parcel.parts]


def _may_be_open(box: Postbox, parcel: Parcel) -> bool:
    """By the note of its agent's last wake, which is quick to read."""
    if not parcel.ticket:
        return False
    left = note.read(Agent(box.home, parcel.agent))
    return not (left and left.headline) or any(notice.id == parcel.notice for notice in left.headline.notices)
