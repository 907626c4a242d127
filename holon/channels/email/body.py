"""A mail's parts, sorted into its text and its files."""

from collections.abc import Iterator
from email import message_from_bytes
from email.message import Message
from email.policy import Compat32
from typing import NamedTuple, cast

from holon.channels.email.formats import text_of_html, unflowed
from holon.channels.email.headers import Headers, decoded, readable
from holon.channels.files import left_out, too_large
from holon.work.enclosures import LARGEST, MOST_FILES, Upload

LONGEST_MAIL = 24 * 2**20  # room for the largest file in base64
LONGEST_TEXT = 2**19  # of all text parts together

# The most lines, boundaries and nested parts, each of which costs the parser time. Real mail stays far below them.
_MOST = {b"\n": 500_000, b"\n--": 5000, b"multipart/": 50}

_SIGNATURES = ("application/pgp-signature", "application/pkcs7-signature", "application/x-pkcs7-signature")


class Body(NamedTuple):
    text: str
    files: list[Upload]


class _ShortHeaders(Compat32):
    """The time that Python takes over a header's parameters grows with the square of its length."""

    def header_source_parse(self, sourcelines: list[str]) -> tuple[str, str]:
        name, value = super().header_source_parse(sourcelines)
        return name, value[:2000]


def body_of(data: bytes) -> Body:
    """`data` is the mail's first `LONGEST_MAIL` bytes. Whatever is left out, a note among the files says so."""
    if _is_too_intricate(data.lower()):
        return Body("", [_note("mail.txt", "This mail was not read, because it has too many lines or parts.")])
    try:
        mail = message_from_bytes(data, policy=_ShortHeaders())
        notes = _shorten_texts(mail)
        cut = list(mail.walk())[-1] if len(data) >= LONGEST_MAIL else None
        text, files = _text_of(mail), [*notes, *_files_in(mail, cut)]
    except Exception as error:  # Python's parsers have many ways to fail, and no mail may hold up the next
        return Body("", [_note("mail.txt", f"This mail could not be read ({type(error).__name__}).")])
    room = MOST_FILES - 2  # for this note, and for what the mail quotes
    if len(files) > room + 1:
        files[room:] = [_note("more.txt", f"{len(files) - room} more files were left out.")]
    return Body(text, files)


def _is_too_intricate(lowered: bytes) -> bool:
    return any(lowered.count(mark) > most for mark, most in _MOST.items())


def _shorten_texts(mail: Message) -> list[Upload]:
    """Gives a note if any was cut."""
    room = LONGEST_TEXT
    for part in filter(_is_text, mail.walk()):
        content = _content_of(part)
        if len(content) > room:
            del part["Content-Transfer-Encoding"]
            part.set_payload(content[: max(room, 0)])
        room -= len(content)
    return [_note("mail.txt", f"The mail's text was cut after {LONGEST_TEXT >> 10} KiB.")] if room < 0 else []


def _note(name: str, text: str) -> Upload:
    return Upload(name, text.encode())


def _parts_of(part: Message) -> list[Message]:
    return cast(list[Message], part.get_payload())


def _is_text(part: Message) -> bool:
    is_a_file = part.get_content_disposition() == "attachment" or part.get_filename()
    return part.get_content_type() in ("text/plain", "text/html") and not is_a_file


def _content_of(part: Message) -> bytes:
    return cast(bytes, part.get_payload(decode=True))


def _text_of(part: Message) -> str:
    if part.get_content_maintype() == "multipart" and part.is_multipart():
        texts = (text for child in _parts_of(part) if (text := _text_of(child)).strip())
        return next(texts, "") if part.get_content_subtype() == "alternative" else "\n".join(texts)
    if not _is_text(part):
        return ""
    text = decoded(_content_of(part), part.get_content_charset())
    if part.get_content_subtype() == "html":
        return text_of_html(text)
    if str(part.get_param("format")).lower() == "flowed":
        return unflowed(text, str(part.get_param("delsp")).lower() == "yes")
    return text


def _files_in(part: Message, cut: Message | None) -> Iterator[Upload]:
    name = readable(part.get_filename() or "") or f"attachment.{part.get_content_subtype()}"
    if part is cut:
        limit = f"a file may have {LARGEST >> 20} MiB, and a mail {LONGEST_MAIL >> 20} MiB"
        yield left_out(name, f"{limit}, so any files after it are missing too")
    elif part.is_multipart():
        for child in _parts_of(part):
            if part.get_content_maintype() == "message":
                yield _note("forwarded.txt", _as_text(child))
            yield from _files_in(child, cut)
    elif not _is_text(part) and part.get_content_type() not in _SIGNATURES:
        data = _content_of(part)
        if part.get_content_maintype() == "text" and (charset := part.get_content_charset()):
            data = decoded(data, charset).encode()
        yield too_large(name) if len(data) > LARGEST else Upload(name, data)


def _as_text(mail: Message) -> str:
    headers = Headers(mail)
    lines = [f"{name}: {readable(headers.first(name))}" for name in ("From", "To", "Date", "Subject")]
    return "\n".join([*lines, "", _text_of(mail)])
