"""Email: out by SMTP, and in by IMAP. A sender is the From address, and is authenticated if the mail server says so."""

import re
from datetime import datetime
from hashlib import sha256
from time import monotonic

from holon.channels.base import ANSWER_SECONDS, Arrivals, Ask, Channel, ChannelError, Incoming, Outgoing, Threads
from holon.channels.email import imap, smtp
from holon.channels.email.body import LONGEST_MAIL
from holon.channels.email.cursor import Cursor
from holon.channels.email.headers import ADDRESS, Headers
from holon.channels.email.messages import Thread, as_mail, as_message, id_of, is_own
from holon.channels.email.servers import Server
from holon.core.channel_settings import ChannelSettings
from holon.core.text import storable
from holon.system import clock

MOST_BYTES = 90_000  # Gmail hides the end of a longer mail
BATCH = 50
BATCH_BYTES = 8 * 2**20


class Email(Channel):
    INTRODUCTION = (
        "Give Holon a mailbox of its own, with a password for SMTP and IMAP; many providers call that an app password. "
        "Replies to questions work with any provider. To send prompts as well, find the first header "
        "Authentication-Results in a mail from you to that mailbox, and note the server's name at its start, such as "
        "mx.google.com."
    )
    SET_UP = (
        Ask("address", "Holon's address"),
        Ask("url", "Its SMTP server, such as smtps://smtp.example.org"),
        Ask("imap_url", "Its IMAP server, such as imaps://imap.example.org"),
        Ask("user", "The name to log in with, if it is not the address", ""),
        Ask("token", "The password"),
        Ask("allow", "Your own address"),
        Ask("authenticated_by", "The server's name in Authentication-Results, if mail may bring prompts", ""),
    )
    HOW_TO_ANSWER = "Reply to this mail"

    def __init__(self, settings: ChannelSettings, token: str) -> None:
        super().__init__(settings, token)
        for is_missing, example in [
            (not settings.address, 'address = "holon@example.org"'),
            (not settings.url, 'url = "smtps://smtp.example.org"'),
            (not settings.recipient, 'allow = ["you@example.org"]'),
            (bool(settings.allow) and not settings.imap_url, 'imap_url = "imaps://imap.example.org"'),
        ]:
            if is_missing:
                raise ChannelError(f"{example.split()[0]} is missing from config.toml; write it like {example}")
        for address in settings.address, settings.recipient, *settings.allow:
            if not re.fullmatch(ADDRESS, address):
                raise ChannelError(f'{address!r} is not a bare address in ASCII; write it like "you@example.org"')
        self._smtp = Server.at(settings.url, settings, token)
        self._imap = Server.at(settings.imap_url, settings, token) if settings.allow else None

    def fits(self, message: Outgoing) -> bool:
        return len(storable(message.text).encode()) <= MOST_BYTES

    def send(self, message: Outgoing) -> str:
        thread = Thread.parse(message.thread, self.settings)
        smtp.send(self._smtp, thread.address, as_mail(message, self.settings.address, thread, clock.now()))
        return id_of(message, self.settings.address)

    def receive(self, cursor: str, since: datetime, threads: Threads, wait: float) -> Arrivals:
        if not (server := self._imap):
            return Arrivals([], cursor)
        deadline = monotonic() + wait
        source = sha256(f"{server.host} {server.user} {server.path}".encode()).hexdigest()[:8]
        place = Cursor.parse(cursor, source, int(since.timestamp()))
        with imap.opened(server) as mailbox:
            place = place.in_numbering(mailbox.validity, mailbox.last_uid)
            uids = mailbox.uids_after(place.uid, place.start) if mailbox.last_uid > place.uid else []
            if not uids:
                place = place.past(mailbox.last_uid)
            while not uids and mailbox.await_mail(deadline):
                uids = mailbox.uids_after(place.uid, place.start)
            return self._read(mailbox, uids, place)

    def _read(self, mailbox: imap.Mailbox, uids: list[int], place: Cursor) -> Arrivals:
        """One batch. Mail that is passed over costs only time, so that a poll gets past a great deal of it."""
        messages: list[Incoming] = []
        size, deadline = 0, monotonic() + ANSWER_SECONDS
        for uid in uids:
            if head := mailbox.head(uid):
                headers = Headers.parse(head.data)
                is_history = place.is_history(uid, head.arrived, headers.written)
                if headers.sender and not (is_history or headers.is_automatic or is_own(headers)):
                    data = mailbox.start_of(uid, LONGEST_MAIL) if self.settings.allows(headers.sender) else b""
                    messages.append(as_message(head.data, data, self.settings))
                    size += len(data)
                place = place.past(uid, min(head.arrived, int(clock.now().timestamp())))
            place = place.past(uid)
            if len(messages) >= BATCH or size >= BATCH_BYTES or monotonic() > deadline:
                break
        return Arrivals(messages, str(place))

    def check(self) -> str:
        smtp.check(self._smtp, self.settings.recipient)
        sending = f"{self._smtp.host} takes mail for {self.settings.recipient}"
        if not self._imap:
            return f"{sending}; no mail is read, since allow is empty"
        with imap.opened(self._imap) as mailbox:
            reading = f"{mailbox.name} on {self._imap.host} can be read"
        if server := self.settings.authenticated_by:
            return f"{sending}; {reading}; a prompt counts if {server} vouches for it"
        return f"{sending}; {reading}; it takes answers but no prompts, since authenticated_by is not set"
