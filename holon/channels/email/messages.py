"""A message as a mail, and a mail as a message."""

import re
from datetime import datetime
from email.charset import QP, Charset
from email.header import Header
from email.message import Message
from email.policy import compat32
from email.utils import format_datetime
from hashlib import sha256

import msgspec

from holon.channels.base import Incoming, Outgoing
from holon.channels.email.body import body_of
from holon.channels.email.headers import Headers
from holon.channels.email.quoting import words_in
from holon.core.channel_settings import ChannelSettings
from holon.core.text import one_line, storable
from holon.core.tickets import without_tickets
from holon.work.enclosures import Upload

MOST_REFERENCES = 10
_OWN_ID = re.compile(r"<holon\.[0-9a-f]{20}[.@]")
_REPLY = re.compile(r"(?i)(re|aw|sv|antw|odp|回复) ?[:\uff1a]")
_FORWARD = re.compile(r"(?i)\[?(fwd?|wg|tr|rv|enc|doorst|转发) ?[:\uff1a]")


class Thread(msgspec.Struct, frozen=True, array_like=True):
    address: str
    subject: str = ""
    references: list[str] = []  # oldest first

    @classmethod
    def parse(cls, text: str, settings: ChannelSettings) -> "Thread":
        """A sender who is no longer allowed gets no more replies."""
        try:
            thread = msgspec.json.decode(text, type=cls)
        except msgspec.DecodeError:
            return cls(settings.recipient)
        return thread if settings.allows(thread.address) else cls(settings.recipient)


def id_of(message: Outgoing, address: str) -> str:
    """A reply repeats it in In-Reply-To, and so brings the ticket back."""
    digest = sha256(f"{address} {message.id}".encode()).hexdigest()[:20]
    return f"<{'.'.join(filter(None, ['holon', digest, message.ticket]))}@{address.rpartition('@')[2]}>"


def is_own(headers: Headers) -> bool:
    return _OWN_ID.match(headers.first("Message-ID")) is not None


def as_mail(message: Outgoing, address: str, thread: Thread, now: datetime) -> bytes:
    subject, text = message.title, message.text
    if thread.subject:  # Gmail and Outlook keep a thread together only under one subject
        subject = thread.subject if _REPLY.match(thread.subject) else f"Re: {thread.subject}"
        text = f"{message.title}\n\n{text}".lstrip("\n")
    subject = one_line(storable(subject), 200) + (f" [{message.ticket}]" if message.ticket else "")
    mail = Message()
    mail["From"] = f"Holon <{address}>"
    mail["To"] = thread.address
    is_plain = subject.isascii() and "=?" not in subject  # which would begin an encoded word
    mail["Subject"] = Header(subject, "us-ascii" if is_plain else "utf-8", header_name="Subject").encode()
    mail["Date"] = format_datetime(now)
    mail["Message-ID"] = id_of(message, address)
    if thread.references:
        mail["In-Reply-To"] = thread.references[-1]
        mail["References"] = "\n ".join(thread.references)
    mail["Auto-Submitted"] = "auto-replied" if thread.references else "auto-generated"
    mail["X-Auto-Response-Suppress"] = "All"
    if message.is_urgent:
        mail["Importance"] = "high"
    charset = Charset("utf-8")
    charset.body_encoding = QP
    mail.set_payload(storable(text), charset)
    return mail.as_bytes(policy=compat32.clone(linesep="\r\n", max_line_length=998))


def as_message(head: bytes, data: bytes, settings: ChannelSettings) -> Incoming:
    """`data` is the whole mail, or empty if its body is of no interest."""
    headers = Headers.parse(head)
    subject, references = headers.subject, headers.ids("References")
    earlier = list(dict.fromkeys(headers.ids("In-Reply-To") + references[::-1]))[:MOST_REFERENCES]
    parent = earlier[0] if earlier else ""
    is_to_holon = _OWN_ID.match(parent) is not None
    text, files = _content(data, subject, is_reply=bool(earlier), is_to_holon=is_to_holon) if data else ("", [])
    own_ids = headers.ids("Message-ID")[:1]
    thread = Thread(headers.sender, one_line(without_tickets(subject), 200), earlier[::-1] + own_ids)
    identity = f"{own_ids} {headers.sender} {headers.written} {text}".encode() if own_ids else head + text.encode()
    return Incoming(
        id=sha256(identity).hexdigest()[:32],  # not the UID, which a server may change
        sender=headers.sender,
        is_authenticated=headers.is_authenticated(settings.authenticated_by, settings.address),
        text=text,
        thread=msgspec.json.encode(thread).decode(),
        replies_to=earlier,
        quoted=parent if is_to_holon else subject,  # not the quoted history, which holds older questions' tickets
        fetch_files=lambda: files,
    )


def _content(data: bytes, subject: str, *, is_reply: bool, is_to_holon: bool) -> tuple[str, list[Upload]]:
    text, files = body_of(data)
    own, others, has_forward = words_in(storable(text))
    is_forward = _FORWARD.match(subject) is not None
    if is_forward and not others and not files:  # nothing shows where the forwarded text begins
        own, others = "", storable(text).strip()
    if others and (has_forward or is_forward or not is_to_holon):
        files.append(Upload("forwarded.txt" if has_forward or is_forward else "quoted.txt", others.encode()))
    is_own_subject = not (is_reply or is_forward or others or _REPLY.match(subject))
    return own or (subject if is_own_subject else ""), files
