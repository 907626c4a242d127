"""Backing off from a channel that fails, and making a notice of it if that goes on."""

from contextlib import suppress
from datetime import datetime, timedelta

from holon.actions import notices
from holon.channels.base import ChannelError
from holon.core.channel_settings import ChannelSettings
from holon.core.errors import HolonError, explain
from holon.core.masking import masked
from holon.core.text import one_line
from holon.home import config
from holon.home.layout import Agent
from holon.home.postboxes import Postbox, Progress
from holon.system import clock, durable

RETRIES = (2, 10, 30, 60, 120)  # seconds; the last one repeats
LONGEST_WAIT = timedelta(hours=1)  # whatever the service asks for
TOLERATED_SENDING = 2  # failures in a row
TOLERATED_RECEIVING = 4  # more, since a poll is always under way, and so meets every hiccup of the network


def note_failure(box: Postbox, progress: Progress, error: Exception) -> None:
    cause = explain(error) if isinstance(error, HolonError | OSError) else f"a fault in Holon: {error!r}"
    told = timedelta(seconds=min(error.retry_after, 86400) if isinstance(error, ChannelError) else 0)
    usual = timedelta(seconds=RETRIES[min(progress.failures, len(RETRIES) - 1)])
    progress.failures += 1
    progress.failure = one_line(masked(config.provider_keys(box.home), cause), 400)
    progress.retry_at, progress.is_told_to_wait = clock.now() + (min(told, LONGEST_WAIT) or usual), bool(told)


def note_success(progress: Progress) -> None:
    progress.failures, progress.failure, progress.retry_at, progress.is_told_to_wait = 0, "", None, False


def held_until(progress: Progress, *, is_impatient: bool = False) -> datetime | None:
    """A tick is impatient: ticks are far enough apart, so it heeds only the service's own wish."""
    now, retry_at = clock.now(), progress.retry_at
    is_binding = progress.is_told_to_wait or not is_impatient
    return retry_at if is_binding and retry_at and now < retry_at <= now + LONGEST_WAIT else None


def report(box: Postbox, settings: ChannelSettings) -> None:
    """In one agent's journal, so that `status`, the hooks and the other channels tell of it once."""
    sending, receiving = box.sending(), box.receiving()
    failure = sending.failure if sending.failures > TOLERATED_SENDING else ""
    failure = failure or (receiving.failure if receiving.failures > TOLERATED_RECEIVING and settings.allow else "")
    if not (failure or box.reported.exists()):
        return
    with box.home.lock("channel-reports"), suppress(HolonError):  # an agent that is broken is a notice itself
        if agent := _reporter(box, settings):
            if not box.reported.exists():
                durable.replace(box.reported, agent.name.encode())
            notices.report_channel(agent, box.name, failure)
        if not failure:
            box.reported.unlink(missing_ok=True)


def _reporter(box: Postbox, settings: ChannelSettings) -> Agent | None:
    names = [box.reported.read_text() if box.reported.exists() else settings.agent, settings.agent]
    existing = (agent for name in names if (agent := Agent(box.home, name)).path.is_dir())
    return next(existing, None) or next(config.agents_here(box.home), None)
