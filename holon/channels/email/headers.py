"""What a mail's headers say: who sent it, whether that is proved, and whether a person wrote it."""

import re
from email.errors import MessageError
from email.header import decode_header
from email.message import Message
from email.parser import BytesHeaderParser
from email.utils import getaddresses, mktime_tz, parsedate_tz

import webencodings  # type: ignore[import-untyped]

from holon.core.text import one_line

ADDRESS = r"[A-Za-z0-9.!#$%&'*+/=?^_`{|}~-]+@[A-Za-z0-9.-]+"
LONGEST_HEAD = 2**17
_LONGEST = 8000  # of a header's value

_MAILBOX = rf'(?:"(?:[^"\\]|\\.)*"|[^"<>@,;:])*<(?P<named>{ADDRESS})>|(?P<bare>{ADDRESS})(?: ?\([^()]*\))?'
_AUTOMATIC = {
    "Auto-Submitted": r"(?!no\b)",
    "Precedence": r"bulk|junk|list|auto.?reply",
    "Return-Path": r"< ?>",
    "Content-Type": r"multipart/report",
    "X-Auto-Response-Suppress": r"all\b",  # Exchange's own replies; a person's mail may name single kinds
    **dict.fromkeys(("X-Autoreply", "X-Autorespond", "X-Failed-Recipients"), ""),
    **dict.fromkeys(("List-Id", "List-Post", "List-Unsubscribe"), ""),
}
_AUTOMATIC_SUBJECT = (
    r"(?i)\W*(auto(matic|mated)?[ -]?(reply|response)|out of (the )?office( auto ?reply| reply)?|undeliverable"
    r"|automatische antwort|abwesenheitsnotiz|réponse automatique|respuesta automática) ?([:\]]|re:)"
)


def decoded(data: bytes, charset: str | None) -> str:
    """Programs often send UTF-8 under no label, or under the label of ASCII."""
    if charset and charset.lower() != "us-ascii" and (encoding := webencodings.lookup(charset)):
        return str(webencodings.decode(data, encoding)[0])
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace")


def readable(value: str) -> str:
    """A header's value, with its encoded words decoded."""

    def decode(words: re.Match[str]) -> str:
        try:
            parts = decode_header(words[0])
        except MessageError:
            return words[0]
        return "".join(part if isinstance(part, str) else decoded(part, charset) for part, charset in parts)

    return one_line(re.sub(r"(?a)(=\?[\w*-]+\?[bBqQ]\?[ ->@-~]*\?=( (?==\?))?)+", decode, value), 1000)


class Headers:
    def __init__(self, message: Message, *, are_whole: bool = False) -> None:
        self._are_whole = are_whole  # or else a second From or To could hide in the rest
        self._items = [(name.lower(), value) for name, value in message.raw_items()]

    @classmethod
    def parse(cls, data: bytes) -> "Headers":
        message = BytesHeaderParser().parsebytes(data)
        lines = data.rstrip(b"\r\n").splitlines()
        are_fields = all(re.match(rb"[!-9;-~]+:|[ \t]", line) for line in lines)  # the parser stops at any other
        return cls(message, are_whole=are_fields and len(data) < LONGEST_HEAD)

    def all(self, name: str) -> list[str]:
        """From the top down, unfolded, and with encoded words left as they are."""
        values = (value.encode(errors="surrogateescape") for key, value in self._items if key == name.lower())
        return [" ".join(decoded(value, None).split())[:_LONGEST] for value in values]

    def first(self, name: str) -> str:
        return next(iter(self.all(name)), "")

    def ids(self, name: str) -> list[str]:
        return re.findall(r"<[!-;=?-~]{1,250}>", self.first(name))

    @property
    def subject(self) -> str:
        return readable(self.first("Subject"))

    @property
    def written(self) -> int | None:
        try:
            return mktime_tz(date) if (date := parsedate_tz(self.first("Date"))) else None
        except (ValueError, OverflowError):
            return None

    @property
    def sender(self) -> str:
        """Empty unless there is exactly one, written so plainly that no two programs could read it differently."""
        values = self.all("From")
        if len(values) != 1 or len(values[0]) == _LONGEST:
            return ""
        found = re.fullmatch(_MAILBOX, values[0]) or re.fullmatch(rf"(?P<bare>{ADDRESS}) <(?P<named>\1)>", values[0])
        return (found["named"] or found["bare"]).lower() if found else ""

    @property
    def is_automatic(self) -> bool:
        return (
            any(re.match(mark, value, re.IGNORECASE) for name, mark in _AUTOMATIC.items() for value in self.all(name))
            or self.sender.startswith("mailer-daemon@")
            or re.match(_AUTOMATIC_SUBJECT, self.subject) is not None
        )

    def is_authenticated(self, server: str, own_address: str) -> bool:
        """Whoever has had a signed mail from the operator can send it on, so it must also be addressed to Holon."""
        recipients = self.all("To")
        if not (server and self.sender and self._are_whole) or len(recipients) != 1 or len(self.all("Subject")) > 1:
            return False
        if recipients[0].count("(") + recipients[0].count(":") > 100:  # Python's parser recurses on these
            return False
        if own_address.lower() not in (address.lower() for _, address in getaddresses(recipients)):
            return False
        return _vouches(self.first("Authentication-Results"), server, self.sender.rpartition("@")[2])


def _vouches(header: str, server: str, domain: str) -> bool:
    name, *clauses = _bare(header.lower()).split(";")
    if name.split()[:1] != [server.lower()] or len(header) == _LONGEST:
        return False
    results = [re.findall(r"([^\s=]+) ?= ?(\S+)", clause) for clause in clauses]
    if any(result[:1] == [("dmarc", "fail")] for result in results):
        return False
    return any(_proved_domain(result) == domain for result in results if result)


def _proved_domain(result: list[tuple[str, str]]) -> str:
    facts = dict(result[1:])
    if result[0] == ("dmarc", "pass"):
        return facts.get("header.from", "")
    if result[0] == ("dkim", "pass"):
        return facts.get("header.d") or facts.get("header.i", "").rpartition("@")[2]
    return ""


def _bare(header: str) -> str:
    """Without comments and quoted strings, where servers repeat a sender's text. Empty if their ends are unclear."""
    kept, depth = [], 0
    for token in re.findall(r'"(?:[^"\\]|\\.)*"|.', header):
        if token in ('"', "\\") or (depth and token.startswith('"')) or (token == ")" and not depth):
            return ""
        if token in ("(", ")"):
            depth += 1 if token == "(" else -1
            kept.append(" ")
        elif token.startswith('"'):
            kept.append(token[1:-1] if re.fullmatch(r'"[\w.@-]+"', token) else "?")  # a domain may be quoted
        elif not depth:
            kept.append(token)
    return "" if depth else " ".join("".join(kept).split())
