"""The sender's own words in a mail's text, apart from what mail programs put around them."""

import re
from typing import NamedTuple

_FORWARD = re.compile(
    r"(?i)-{2,} ?(forwarded message|weitergeleitete nachricht|message transféré|mensaje reenviado).*--"
    r"|(begin forwarded message|anfang der weitergeleiteten nachricht|début du message (réexpédié|transféré)) ?:"
)
_ORIGINAL = re.compile(r"(?i)-{2,} ?(original message|ursprüngliche nachricht|message d'origine|mensaje original) ?-+")
_FROM = re.compile(r"\*?(From|Von|De|Da|Van|Från|Fra|Od|От|发件人|寄件者|差出人|보낸 사람) ?[:\uff1a]")
_FIELD = re.compile(r"\*?\w[\w -]{0,20}[:\uff1a]")
_RULE = re.compile(r"[_-]{8,}|-{3,}[^-]+-{3,}")
_DATED = re.compile(r"(On|Am|Le|El|Il|Op|Em|Den|På|Dne|W dniu) .*\d")
_WROTE = re.compile(r"\b(wrote|writes|schrieb|a écrit|escribió|ha scritto|schreef|escreveu|skrev)\b")
_TIME = re.compile(r"\d:\d\d|\d{4}")
_ADVERTISEMENT = re.compile(
    r"(?i)(sent from (my )?(iphone|ipad|android|galaxy|samsung|phone|mobile|outlook|yahoo mail|proton mail|mail for)"
    r"|get outlook for|sent with proton mail|von meinem (iphone|ipad) gesendet|envoyé de mon (iphone|ipad))"
    r"[\w .]{0,25}(<\S+>)?"
)
_LONGEST_SIGNATURE = 6  # lines after a "--" that lacks its space, and so might be the sender's own


class Words(NamedTuple):
    own: str
    others: str  # what is quoted or forwarded
    has_forward: bool


def words_in(text: str) -> Words:
    lines = text.replace("\xa0", " ").replace("\u202f", " ").replace("\ufeff", "").splitlines()
    end = _start_of_history(lines)
    own: list[str] = []
    others: list[str] = []
    for number, line in enumerate(lines[:end]):
        if not line.startswith(">"):
            own.append(line)
            continue
        if own and not lines[number - 1].startswith(">"):
            _drop_blank_end(own)
            start = len(own) - _length_of_attribution(own[-3:])
            others += own[start:]
            own[start:] = [""] if start and own[start - 1].strip() else []
        others.append(line)
    has_forward = any(_FORWARD.fullmatch(line.strip()) for line in lines[end : end + 1])
    return Words(_without_signature(own), "\n".join(others + lines[end:]).strip(), has_forward)


def _start_of_history(lines: list[str]) -> int:
    """Where an earlier mail begins that is not marked line by line, and so runs to the end."""
    filled = [(number, line.strip()[:300]) for number, line in enumerate(lines) if line.strip()]
    for place, (number, line) in enumerate(filled):
        following = [text for _, text in filled[place + 1 : place + 5]]
        if _FORWARD.fullmatch(line) or _ORIGINAL.fullmatch(line):
            return number
        if _is_start_of_headers(line, following):
            return filled[place - 1][0] if place and _RULE.fullmatch(filled[place - 1][1]) else number
        is_attribution = _DATED.match(line) and _WROTE.search(line) and "@" in line and line.endswith(":")
        if is_attribution and following and not following[0].startswith(">"):
            return number
    return len(lines)


def _is_start_of_headers(line: str, following: list[str]) -> bool:
    """An itinerary also has a From, a To and a Date, but neither an address nor a subject."""
    fields = [text for text in following if _FIELD.match(text)]
    is_of_a_mail = any("@" in text or "Subject:" in text for text in (line, *fields)) or len(fields) > 3
    return bool(_FROM.match(line)) and len(fields) >= 2 and is_of_a_mail


def _length_of_attribution(lines: list[str]) -> int:
    """How many of the lines before a quotation say who wrote it. Gmail wraps a long attribution."""
    last = lines[-1].strip() if lines else ""
    if not last.endswith((":", "\uff1a")):
        return 0
    if not _TIME.search(last):
        for length in range(2, len(lines) + 1):
            first, whole = lines[-length], lines[-length:]
            is_dated = _TIME.search(first) and (_DATED.match(first) or first.rstrip().endswith("<"))
            if is_dated and all(line.strip() for line in whole) and "@" in "".join(whole):
                return length
    return 1 if _WROTE.search(last) or (_TIME.search(last) and "@" in last) else 0


def _without_signature(lines: list[str]) -> str:
    _drop_blank_end(lines)
    for number, line in enumerate(lines):
        if line == "-- " or (line == "--" and len(lines) - number - 1 <= _LONGEST_SIGNATURE):
            del lines[number:]
            break
    kept = (line.rstrip() for line in lines if not _ADVERTISEMENT.fullmatch(line.strip()))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(kept)).strip()


def _drop_blank_end(lines: list[str]) -> None:
    while lines and not lines[-1].strip():
        lines.pop()
