"""Reading a mailbox over IMAP. It is opened read-only, so no mail is marked, moved or deleted."""

import imaplib
import re
import time
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from email.utils import mktime_tz, parsedate_tz
from typing import Any, NamedTuple

from holon.channels.base import ANSWER_SECONDS, ChannelError
from holon.channels.email.headers import LONGEST_HEAD
from holon.channels.email.servers import Server

SECONDS_BETWEEN_LOOKS = 0.8
_DAY = 24 * 3600


class Head(NamedTuple):
    arrived: int
    data: bytes


class Mailbox:
    def __init__(self, imap: imaplib.IMAP4, server: Server) -> None:
        self._imap = imap
        self._server = server
        self.name = server.path or "INBOX"
        status, said = imap.select(_quoted(self.name), readonly=True)
        if status != "OK":
            raise ChannelError(f"{server.url} cannot open {self.name} ({server.words(said[0])}); mend imap_url's path")
        self.validity = int(imap.response("UIDVALIDITY")[1][-1] or 0)
        is_empty = imap.response("EXISTS")[1][-1] == b"0"
        self.last_uid = 0 if is_empty else max(self._search("UID *"), default=0)

    def uids_after(self, uid: int, since: int) -> list[int]:
        """A search goes by whole days in the server's zone, so some may have arrived before `since`."""
        day = imaplib.Time2Internaldate(max(since - 2 * _DAY, _DAY)).strip('" ').split()[0]
        return sorted(found for found in self._search(f"UID {uid + 1}:* SINCE {day}") if found > uid)

    def await_mail(self, deadline: float) -> bool:
        """Whether any came. Every server answers NOOP, while not all have IDLE or report promptly through it."""
        while (left := deadline - time.monotonic()) > 0:
            time.sleep(min(left, SECONDS_BETWEEN_LOOKS))
            self._imap.noop()
            if self._imap.response("EXISTS")[1] != [None]:
                return True
        return False

    def head(self, uid: int) -> Head | None:
        """None if the mail has just been deleted."""
        facts, data = self._fetch(uid, f"INTERNALDATE BODY.PEEK[HEADER]<0.{LONGEST_HEAD}>")
        found = re.search(rb'INTERNALDATE "([^"]+)"', facts)
        date = found and parsedate_tz(found[1].decode().replace("-", " ", 2))
        return Head(mktime_tz(date) if date else int(time.time()), data) if data else None

    def start_of(self, uid: int, length: int) -> bytes:
        return self._fetch(uid, f"BODY.PEEK[]<0.{length}>")[1]

    def _search(self, criteria: str) -> list[int]:
        lines = self._ask("a search", "SEARCH", criteria)
        return [int(uid) for line in lines if line for uid in line.split() if uid.isdigit()]

    def _fetch(self, uid: int, items: str) -> tuple[bytes, bytes]:
        """The server's lines, and the data that came between them."""
        pieces = self._ask(f"the mail with UID {uid}", "FETCH", str(uid), f"({items})")
        lines = b" ".join(piece[0] if isinstance(piece, tuple) else piece for piece in pieces if piece)
        return lines, next((piece[1] for piece in pieces if isinstance(piece, tuple)), b"")

    def _ask(self, what: str, *command: str) -> list[Any]:
        status, answer = self._imap.uid(*command)
        if status != "OK":
            raise ChannelError(f"{self._server.url} fails on {what} ({self._server.words(answer[-1])})")
        return answer


@contextmanager
def opened(server: Server) -> Iterator[Mailbox]:
    try:
        imap = _connect(server)
        try:
            _log_in(imap, server)
            yield Mailbox(imap, server)
            with suppress(OSError, imaplib.IMAP4.error):
                imap.logout()
        finally:
            with suppress(OSError):
                imap.shutdown()
    except (OSError, UnicodeError, imaplib.IMAP4.error) as error:
        raise server.unreachable(error) from None


def _connect(server: Server) -> imaplib.IMAP4:
    if server.starts_with_tls:
        return imaplib.IMAP4_SSL(server.host, server.port, ssl_context=server.tls(), timeout=ANSWER_SECONDS)
    return imaplib.IMAP4(server.host, server.port, timeout=ANSWER_SECONDS)


def _log_in(imap: imaplib.IMAP4, server: Server) -> None:
    if server.needs_starttls:
        if "STARTTLS" not in imap.capabilities:
            raise server.lacks_starttls()
        imap.starttls(server.tls())
    try:
        if re.fullmatch(r"[\w.+@-]+", server.user, re.ASCII) and re.fullmatch(r"[ -~]*", server.password):
            imap.login(server.user, server.password)
        else:
            imap.authenticate("PLAIN", lambda _: server.plain_login)
    except imaplib.IMAP4.abort:
        raise
    except imaplib.IMAP4.error as error:
        raise server.refuses_login(error.args[0]) from None


def _quoted(name: str) -> str:
    """A mailbox's name in IMAP's own kind of UTF-7."""

    def encoded(found: re.Match[str]) -> str:
        return f"&{b64encode(found[0].encode('utf-16-be'), b'+,').decode().rstrip('=')}-"

    name = re.sub(r"[^ -~]+", encoded, name.replace("&", "&-"))
    return '"' + re.sub(r'["\\]', r"\\\g<0>", name) + '"'
