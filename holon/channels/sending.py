"""Emptying a channel's outbox, in order and at least once.

The intent is saved before each request and the result after it. A letter whose result is missing may have arrived, and
is marked as a possible repeat when it goes out again.
"""

import time
import zlib
from datetime import datetime
from pathlib import Path

from msgspec.structs import replace

from holon.channels import health, kinds, wording
from holon.channels.base import Channel, ChannelError, Outgoing
from holon.core import batches
from holon.core.channel_settings import ChannelSettings
from holon.core.errors import HolonError
from holon.core.letters import FLOOD, Letter
from holon.core.masking import masked
from holon.core.settings import AgentConfig
from holon.core.tickets import new_ticket
from holon.home import config, postboxes
from holon.home.layout import Agent, Home
from holon.home.postboxes import Parcel, Postbox, Sending
from holon.home.store import Store
from holon.system import clock, locks
from holon.work import notices

LARGEST_DIGEST = 1000  # letters
REMEMBERED_LETTERS = 2 * LARGEST_DIGEST
REMEMBERED_QUESTIONS = 2000
REMEMBERED_NEWS = 200  # messages, a reply to which still finds its agent


def send_owed(box: Postbox, settings: ChannelSettings, *, is_impatient: bool = False) -> None:
    """If another process is at it, that one does the work."""
    while (due := due_at(box, is_impatient=is_impatient)) and due <= clock.now():
        with locks.lifetime_lock(box.sending_lock) as won:
            if not (won and _send_what_is_due(box, settings)):
                break
    health.report(box, settings)


def due_at(box: Postbox, *, is_impatient: bool = False) -> datetime | None:
    if not (letters := _letters_in(box)):
        return None
    sending = box.sending()
    batch = batches.next_batch(list(letters.values()), sending.news_sent_at, clock.now())
    return health.held_until(sending, is_impatient=is_impatient) or batch.due_at


def _send_what_is_due(box: Postbox, settings: ChannelSettings) -> bool:
    """Returns whether all went well."""
    sending = box.sending()
    try:
        sender = _Sender(box, sending, kinds.channel_for(box.home, settings))
        while letters := _without_those_done(_letters_in(box), sending):
            files, batch = list(letters), batches.next_batch(list(letters.values()), sending.news_sent_at, clock.now())
            if batch.due_at > clock.now():
                break
            sender.deliver({files[position]: letters[files[position]] for position in batch.positions})
    except Exception as error:  # even a fault of ours must come to the operator's notice
        health.note_failure(box, sending, error)
        box.save(sending)
        return False
    return True


def _letters_in(box: Postbox) -> dict[Path, Letter]:
    return {file: letter for file in box.waiting()[:LARGEST_DIGEST] if (letter := box.letter_in(file))}


def _without_those_done(letters: dict[Path, Letter], sending: Sending) -> dict[Path, Letter]:
    """A crash may have left such a file, or the recovery from one may have written it again."""
    done, owed = set(sending.done), {}
    for file, letter in letters.items():
        if postboxes.key_of(file) in done:
            file.unlink(missing_ok=True)
        else:
            owed[file] = letter
    return owed


class _Sender:
    def __init__(self, box: Postbox, sending: Sending, channel: Channel) -> None:
        self.box = box
        self.sending = sending
        self.channel = channel
        self.secrets = _secrets_of(box.home)
        self.public_url = _public_url_of(box.home)
        self.free_at = 0.0

    def deliver(self, letters: dict[Path, Letter]) -> None:
        sending, keys, first = self.sending, [postboxes.key_of(file) for file in letters], next(iter(letters.values()))
        if not (first.asks and _is_settled(self.box.home, first)):
            self._send(list(letters.values()), keys)
            if batches.is_news(first):
                sending.news_sent_at = [*sending.news_sent_at, clock.now()][-FLOOD:]
            if first.asks:
                sending.active_at = clock.now()
        sending.done = [*sending.done, *keys][-REMEMBERED_LETTERS:]
        sending.in_doubt = sending.in_doubt - set(keys)
        health.note_success(sending)
        self.box.save(sending)
        for file in letters:
            file.unlink(missing_ok=True)

    def _send(self, letters: list[Letter], keys: list[str]) -> None:
        sending, name = self.sending, keys[0] if len(keys) == 1 else f"digest.{zlib.crc32(' '.join(keys).encode()):08x}"
        parcel = sending.parcels.setdefault(name, _parcel_for(letters))
        _forget_old_parcels(sending)
        letters = [replace(letter, text=masked(self.secrets, letter.text)) for letter in letters]
        for part in wording.parts_of(self.channel, letters, name, parcel.ticket, self.public_url)[len(parcel.parts) :]:
            in_doubt = sending.in_doubt
            if not in_doubt.isdisjoint(keys):
                part = part._replace(text=wording.REPEAT + part.text)
            sending.in_doubt = in_doubt.union(keys)  # an older letter may have come in front of a doubtful one
            self.box.save(sending)
            try:
                parcel.parts.append(self._send_part(part))
            except ChannelError as error:
                if not error.is_doubtful:
                    sending.in_doubt = in_doubt
                raise
            sending.in_doubt = in_doubt - set(keys)

    def _send_part(self, part: Outgoing) -> str:
        """One that the service will never take must not hold up the rest."""
        attempts = [part, part._replace(thread="")] if part.thread else [part]
        for attempt in attempts:
            try:
                return self._send_in_time(attempt)
            except ChannelError as error:
                if not error.is_refusal:
                    raise
                cause = str(error)
        return self._send_in_time(wording.instead_of(part, cause))

    def _send_in_time(self, message: Outgoing) -> str:
        time.sleep(max(self.free_at - time.monotonic(), 0))
        self.free_at = time.monotonic() + self.channel.SECONDS_BETWEEN_MESSAGES
        return self.channel.send(message)


def _parcel_for(letters: list[Letter]) -> Parcel:
    first = letters[0]
    if first.asks:
        return Parcel(
            agent=first.agent, notice=first.notice, seq=first.seq, ticket=new_ticket(), is_approval=bool(first.approval)
        )
    agent = first.agent if all(letter.agent == first.agent for letter in letters) else ""
    return Parcel(agent=agent, thread="" if first.kind == "response" else first.thread)


def _forget_old_parcels(sending: Sending) -> None:
    questions = [name for name, parcel in sending.parcels.items() if parcel.ticket]
    news = [name for name, parcel in sending.parcels.items() if not parcel.ticket]
    for name in (*questions[:-REMEMBERED_QUESTIONS], *news[:-REMEMBERED_NEWS]):
        del sending.parcels[name]


def _is_settled(home: Home, letter: Letter) -> bool:
    try:
        return notices.still_asked(Store(Agent(home, letter.agent)).view(), letter.notice, letter.seq) is None
    except HolonError:
        return False


def _public_url_of(home: Home) -> str:
    """News of a slip in config.toml has to get out too, if without its link."""
    try:
        return config.read_home_config(home).http.public_url
    except HolonError:
        return ""


def _secrets_of(home: Home) -> list[str]:
    """Also those that an agent has been given, and so could have put in its words."""
    return config.provider_keys(home, AgentConfig())
