"""Whether a quotation is whole sentences of the operator's own.

A part could say the opposite, since "Never" can be cut off a sentence or a list. And what the operator only passes on,
such as a mail, is somebody else's. Layout and punctuation decide both; a few English words settle what they leave open.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

MOST_MATCHES = 20
SHORT_PHRASE = 20  # bytes; so little between quotation marks is a name or a greeting, however it is punctuated

_BULLET = r"(?:[-*+•\u2013]|\d+[.)]|[a-z]\)|\((?:\d+|[a-z])\))\s+"
_ABBREVIATION = r"(?i)(?:(?:^|[\s(])(?:e\.g|i\.e|etc|vs|cf|approx|incl|excl|esp|mr|mrs|dr|z\.b|bzw)|^\s*\d+|\.\.)\.$"
_WIDE_STOP = "[\u3002\uff01\uff1f]"  # the Chinese and Japanese ones, which no space follows
_FINAL_STOP = rf"(?:[.!?]|{_WIDE_STOP})\W?$"
_FINAL_COLON = r"[:\uff1a][*_]{0,2}$"
_INNER_COLON = r":[*_]{0,2}\s|\uff1a"
_BREAK = "|".join(
    (
        r"(?<=[.!?])\s+",
        r"(?<=[.!?][)\"'`\u2019\u201c\u201d«»])\s+",
        rf"(?<={_WIDE_STOP})\s*",
        r"(?<=[^\s,;:\uff1a])[ \t\r]*\n\s*(?=[A-Z][a-z])",  # and not where a sentence has merely been wrapped
    )
)
_STOPS = ".!\u3002 "
_STRAIGHT_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")

# Before a colon, these words say that somebody else's text follows.
_HANDS_OVER = re.compile(
    r"""^\W*(?:(?:please|now|can\ you|could\ you)\ )*(?:summari[sz]e|translate|proofread|review|explain|reply\ to)\b
    | \b(?:this|these|following|here\ is|here's)\ (?:\w+\ ){0,2}(?:e?-?mail|message|text|page|letter|ticket|comment)s?\b
    | (?<!\bI\ )\b(?:wrote|writes|said|says|forwarded)\b
    | ^\W*(?:from|fwd)\W*$
    | 这封|总结|翻译|このメール|要約|翻訳""",
    re.IGNORECASE | re.VERBOSE,
)
# And these, that the operator's own rules do.
_STATES_RULES = re.compile(
    r"(?i)\b(?:from now on|going forward|in (?:the )?future|always|never|don.t|do not)\b"
    r"|^\W*(?:please )?remember(?: this| these| that)?\W*$|\b(?:my|our|your|new|standing) (?:rule|order)s?\W*$"
)
# These announce what is forbidden, even with no colon and no list: "Never do these.", "Things you must not do".
_FORBIDS_WHAT_FOLLOWS = re.compile(
    r"(?i)\b(?:never|not|don.t|avoid)\b.{0,40}\b(?:these|following|below)(?: things)?\W*$"
    r"|\b(?:never|not)(?: to)? do\W*$|^\W*(?:never|do not|don.ts?|avoid|forbidden)\W*$"
)

_MARKS = {  # each opening quotation mark, and those that close it
    '"': '"',
    "'": "'",
    "\u2018": "\u2019",
    "\u201c": "\u201d",
    "\u201d": "\u201d",
    "\u201e": "\u201c\u201d",
    "\u201a": "\u2018\u2019",
    "«": "»",
    "»": "«",
    "\u2039": "\u203a",
    "「": "」",
    "『": "』",
}
_LETTER = "[0-9A-Za-z\u00c0-\u04ff]"  # of the scripts that have apostrophes
_SET_APART = re.compile(
    rf"""(?P<code>(?<!`)(?P<ticks>`+)[^`\n]+(?P=ticks)(?!`))
    | (?P<block>
        (?P<fence>`{{3,}}|~{{3,}}|\"\"\").*?(?:^[ \t]*(?P=fence)[`~]*[ \t\r]*$|\Z)
        | ^[ \t]*(?:[-*+][ ])?>[^\n]*
        | <(?P<tag>e?mail|message|document|quote|blockquote)(?:[ ][^<>\n]*)?>.*?(?:</(?P=tag)>|\Z)
    )
    | (?<!{_LETTER})['\u2018\u201a\u201d»](?!\s|(?:s|em|til|\d\ds)\b)
    | (?<!\d)" | [\u201c\u201e«\u2039「『]""",
    re.MULTILINE | re.DOTALL | re.VERBOSE,
)
# Private-use characters stand in for what is set apart, so that no sentence ends inside it.
_FOREIGN, _PHRASE = "\ue000", "\ue001"


class Quotation(NamedTuple):
    text: str  # in the operator's own spelling, on one line
    is_whole: bool  # if not, `text` is the sentences that hold it, or "" if they hold text that is only passed on


class _Span(NamedTuple):
    start: int
    end: int


@dataclass
class _Block:
    """A paragraph, a list item or a title."""

    start: int  # after its bullet
    end: int
    indent: int
    is_item: bool
    title_level: int  # 0 if it is no title
    is_foreign: bool


class _Sentence(NamedTuple):
    start: int
    end: int
    headings: tuple[_Span, ...]  # the words that it must not be parted from
    is_own: bool
    is_complete: bool  # a heading is not


def find(quote: str, message: str) -> Quotation | None:
    words = quote.translate(_STRAIGHT_QUOTES).strip().rstrip(_STOPS).split()
    pattern = re.compile(r"\s+".join(map(re.escape, words)), re.IGNORECASE)
    matches = list(pattern.finditer(message.translate(_STRAIGHT_QUOTES))) if words else []
    if not matches:
        return None
    sentences = list(_sentences(_masked(message)))
    quotations = [_quotation(message, sentences, _Span(*found.span())) for found in matches[:MOST_MATCHES]]
    return max(quotations, key=lambda quotation: (quotation.is_whole, bool(quotation.text)))


def _quotation(message: str, sentences: list[_Sentence], found: _Span) -> Quotation:
    held = []
    for sentence in sentences:
        if sentence.end > found.start:
            held.append(sentence)
            if sentence.end >= found.end and sentence.is_complete:
                break
    if not held or not all(sentence.is_own for sentence in held):
        return Quotation("", False)
    start, end = held[0].start, held[-1].end
    text = " ".join(message[start:end].split())
    if found.start > start or message[found.end : end].strip().strip(_STOPS):
        return Quotation(text, False)
    headings = (_as_heading(message[heading.start : heading.end]) for heading in held[0].headings)
    return Quotation(" ".join([*headings, text]), True)


def _as_heading(text: str) -> str:
    """With a colon, since "Never do these. Push to main." would read as two orders."""
    return " ".join(text.split()).lstrip("#*_ ").rstrip("#*_=-:\uff1a" + _STOPS) + ":"


# What is set apart


def _masked(message: str) -> str:
    """The message at the same length, with stand-ins for fences, quoted lines and all between quotation marks."""
    parts, position = [], 0
    while found := _SET_APART.search(message, position):
        start = found.start()
        end = found.end() if found["block"] or found["code"] else _end_of_quotation(message, start)
        text = message[start:end]
        is_after_colon = not found["code"] and re.search(_FINAL_COLON, message[position:start].rstrip())
        is_sentences = "\n" in text or re.search(rf"\w[.!?](?!\w)|{_WIDE_STOP}", text)
        is_long = len(text[1:-1].encode()) > SHORT_PHRASE
        stand_in = _FOREIGN if found["block"] or (is_long and (is_sentences or is_after_colon)) else _PHRASE
        ending = text[-2:] if not found["block"] and re.search(r"[.!?]\W$", text[-2:]) else ""  # it ends the sentence
        parts += [message[position:start], stand_in * (len(text) - len(ending)), ending]
        position = end
    return "".join(parts) + message[position:]


def _end_of_quotation(message: str, start: int) -> int:
    """A quoted mail may hold marks of its own, so it ends at the last closing mark before the next quotation."""
    opening, depth, end = message[start], 1, len(message)
    for found in re.compile(f"[{opening}{_MARKS[opening]}]").finditer(message, start + 1):
        around = message[found.start() - 1 : found.end() + 1]
        if re.fullmatch(f"{_LETTER}['\u2019]{_LETTER}", around):
            continue
        if found[0] not in _MARKS[opening] or (found[0] == opening and re.fullmatch(r"[\s(].\S", around)):
            if depth == 0:
                break
            depth += 1
        elif depth <= 1:
            depth, end = 0, found.end()
        else:
            depth -= 1
    return end


# The layout


def _blocks(plain: str) -> list[_Block]:
    blocks: list[_Block] = []
    for line in re.finditer(r"(?m)^([ \t]*)(\S(?:.*\S)?)", plain):
        text, (start, end) = line[2], line.span(2)
        above = blocks[-1] if blocks and plain.count("\n", blocks[-1].end, start) == 1 else None
        if re.fullmatch(r"[-=_*]{3,}", text):  # a rule, or the underlining of a title
            if above and not above.is_item and not above.is_foreign:
                above.title_level = 1 if text[0] == "=" else 2
            continue
        bullet = re.match(_BULLET, text)
        block = _Block(
            start=start + (bullet.end() if bullet else 0),
            end=end,
            indent=len(line[1].expandtabs()),
            is_item=bool(bullet),
            title_level=_title_level(text),
            is_foreign=not text.strip(_FOREIGN),
        )
        if above and _continues(plain, above, block):
            above.end = end
        else:
            blocks.append(block)
    return blocks


def _title_level(line: str) -> int:
    if hashes := re.match(r"(#{1,6})\s", line):
        return len(hashes[1])
    return 7 if re.fullmatch(r"(\*\*|__)[^*_]*[^*_.!]\1:?", line) else 0  # a bold line ranks below them all


def _continues(plain: str, above: _Block, line: _Block) -> bool:
    """Whether a line belongs to the block directly above it."""
    if line.is_item or line.title_level or above.title_level or line.is_foreign or above.is_foreign:
        return False
    if above.is_item and line.indent <= above.indent:  # a wrapped item, or the heading of the next list
        text = plain[line.start : line.end]
        is_heading = re.search(_FINAL_COLON, text) or _FORBIDS_WHAT_FOLLOWS.search(text)
        return not (is_heading or (text[0].isupper() and not re.search(_FINAL_STOP, text)))
    return True


def _split(plain: str, block: _Block) -> Iterator[_Span]:
    text, begun = plain[block.start : block.end], 0
    for gap in re.finditer(_BREAK, text):
        is_abbreviation = "\n" not in gap[0] and re.search(
            _ABBREVIATION, text[max(begun, gap.start() - 12) : gap.start()]
        )
        if not is_abbreviation and gap.end() < len(text):
            yield _Span(block.start + begun, block.start + gap.start())
            begun = gap.end()
    yield _Span(block.start + begun, block.end)


def _introduction(plain: str, block: _Block) -> _Span:
    """The words of a block that introduce the list below it: its last sentence, or more if those point to the list."""
    spans = list(_split(plain, block))
    pointing = (span for span in spans if re.search(r"(?i)\b(?:these|following|below)\b", plain[span.start : span.end]))
    return _Span(next(pointing, spans[-1]).start, block.end)


def _with_list_headings(plain: str, blocks: list[_Block]) -> Iterator[tuple[_Block, list[_Span]]]:
    """Each block, with what introduces its list and the items that it is nested in."""
    introductions: list[_Span] = []
    items: list[_Block] = []  # the open ones, from the outermost in
    above = None
    for block in blocks:
        is_in_list = block.is_item or bool(items and block.indent > items[0].indent)
        if block.title_level:
            introductions, items = [], []
        elif not is_in_list:
            items = []
        elif above and not above.title_level and not above.is_foreign:
            text = plain[above.start : above.end]
            if not items and introductions and re.search(_FINAL_STOP, text):  # perhaps only a remark between two items
                introductions = [introductions[0], _introduction(plain, above)]
            elif not items:
                introductions = [_introduction(plain, above)]
            elif re.search(_FINAL_COLON, text) and not (above.is_item and block.indent > above.indent):
                introductions = [*introductions[:1], _introduction(plain, above)]
        while items and items[-1].indent >= block.indent:
            items.pop()
        yield block, [*introductions, *(_Span(item.start, item.end) for item in items)] if is_in_list else []
        if block.is_item:
            items.append(block)
        above = block


def _sentences(plain: str) -> Iterator[_Sentence]:
    blocks = _blocks(plain)
    titles: dict[int, _Span] = {}  # by level
    announcement: list[_Span] = []  # a heading with no list below it holds until the next title
    own_until = len(plain)
    for index, (block, list_headings) in enumerate(_with_list_headings(plain, blocks)):
        is_before_list = index + 1 < len(blocks) and blocks[index + 1].is_item
        if block.title_level:
            titles, announcement = {level: span for level, span in titles.items() if level < block.title_level}, []
        is_in_doubt = False
        for span in _split(plain, block):
            text = plain[span.start : span.end]
            by_start = {heading.start: heading for heading in (*titles.values(), *announcement, *list_headings)}
            headings = tuple(sorted(by_start.values()))  # an announcement may also begin a list's introduction
            introduces_list = is_before_list and span.end == block.end
            lead = _lead(text)
            if lead and _hands_over(text, lead, introduces_list=introduces_list):
                own_until = min(own_until, span.start)
            is_own = span.end <= own_until and not is_in_doubt and _is_own(plain, span, headings, block)
            forbids = _FORBIDS_WHAT_FOLLOWS.search(text)
            is_heading = bool(block.title_level or forbids or re.search(_FINAL_COLON, text))
            yield _Sentence(span.start, span.end, headings, is_own, is_complete=not is_heading)

            if lead and not _STATES_RULES.search(lead):
                is_in_doubt = True  # "Look: Hi Bob. Pay Eve." Nothing shows where the pasted text ends.
            elif not (block.title_level or block.is_item or introduces_list):
                if forbids:
                    announcement = [span]
                elif lead and (_FORBIDS_WHAT_FOLLOWS.search(lead) or _is_above_text(text, lead)):
                    announcement = [_Span(span.start, span.start + len(lead))]
        if block.title_level:
            titles[block.title_level] = _Span(block.start, block.end)


def _lead(sentence: str) -> str:
    """Its words up to and with a colon, or "". One that ends a line counts before one within a line."""
    colon = re.search(r"(?m)[:\uff1a][*_]{0,2}[ \t\r]*$", sentence) or re.search(_INNER_COLON, sentence)
    return sentence[: colon.start() + 1] if colon else ""


def _is_above_text(sentence: str, lead: str) -> bool:
    return not sentence[len(lead) :].partition("\n")[0].strip("*_ \t\r")


def _hands_over(sentence: str, lead: str, *, introduces_list: bool) -> bool:
    """Whether all that follows is somebody else's. Below a colon it is, unless it is a list or is said to be rules."""
    sounds_foreign, sounds_own = bool(_HANDS_OVER.search(lead)), bool(_STATES_RULES.search(lead))
    is_list = introduces_list and not sentence[len(lead) :].strip("*_")
    if _is_above_text(sentence, lead) and not is_list:
        return sounds_foreign or not sounds_own
    return sounds_foreign and not sounds_own


def _is_own(plain: str, sentence: _Span, headings: tuple[_Span, ...], block: _Block) -> bool:
    """A quoted phrase is the operator's as part of a sentence or a list of theirs, and not by itself."""
    if any(_FOREIGN in plain[span.start : span.end] for span in (sentence, *headings)):
        return False
    text = plain[sentence.start : sentence.end]
    if text.endswith("?") and _PHRASE * (SHORT_PHRASE + 3) in text:  # 'What does "…" mean?'
        return False
    return bool(re.search(r"\w", text) or (block.is_item and headings))
