"""What an agent has kept: its notes, its briefs and its journal. A search has no index to go stale."""

import math
import re
from collections import Counter
from collections.abc import Iterator

from msgspec import Struct

from holon.core import entries as e
from holon.core.errors import InvalidError
from holon.core.masking import masked
from holon.core.narration import narrate
from holon.core.text import clip, one_line, start_that_fits, storable
from holon.core.times import to_the_second
from holon.home.journal import Journal
from holon.home.layout import Agent
from holon.home.store import View
from holon.work import workspaces

PASSAGE_CHARACTERS = 800
INDEX = "MEMORY.md"
LONGEST_INDEX = 8000
MOST_NAMED_NOTES = 50
NOTE_WEIGHT = 1.5  # what was written down on purpose comes before what was merely said


class Passage(Struct, kw_only=True, omit_defaults=True):
    path: str
    at: str = ""  # when it was said, if it is from the journal
    origin: str = ""  # and by whom
    text: str


def notes(view: View, room: int = LONGEST_INDEX) -> str:
    """The start of MEMORY.md, and the names of the other notes; "" if there are none."""
    folder = view.agent.memory
    text = masked(view.provider_keys, workspaces.guidance_reader(view)(folder / INDEX))
    if (start := start_that_fits(text, min(room, LONGEST_INDEX))) != text:
        text = f"{start}\n[… {INDEX} is cut off here. Shorten it, and move the details to other notes.]"
    names = sorted(one_line(storable(str(path.relative_to(folder))), 80) for path in folder.rglob("*.md"))
    others = [name for name in names if name != INDEX]
    more = f", and {len(others) - MOST_NAMED_NOTES} more" if len(others) > MOST_NAMED_NOTES else ""
    parts = [f"{INDEX}:\n{text}"] if text else []
    parts += [f"Other notes: {', '.join(others[:MOST_NAMED_NOTES])}{more}"] if others else []
    return "\n\n".join([f"Your own notes in {folder}, as they stand now.", *parts]) if parts else ""


def search(view: View, query: str, limit: int) -> list[Passage]:
    """Passages with more of the rarer words come first, and among equals the newer."""
    words = {_stem(word) for word in re.findall(r"\w+", query.casefold())}
    if not words:
        raise InvalidError("the query has no words; give some")
    pattern = re.compile("|".join(rf"(?<![a-z0-9]){re.escape(word)}" for word in sorted(words, key=len, reverse=True)))
    matches: dict[str, tuple[Passage, set[str]]] = {}
    total = 0
    for passage in (*_notes(view), *_journal(view.agent)):
        total += 1
        if found := set(pattern.findall(passage.text.casefold())):
            matches.setdefault(passage.text, (passage, found))
    counts = Counter(word for _, found in matches.values() for word in found)

    def score(match: tuple[Passage, set[str]]) -> float:
        weight = 1 if match[0].at else NOTE_WEIGHT
        return weight * sum(math.log(1 + total / counts[word]) for word in match[1])

    best = sorted(matches.values(), key=score, reverse=True)[:limit]
    return [passage for passage, _ in best]


def _stem(word: str) -> str:
    return re.sub(r"(?<=\w{4})(ing|ed|es|s)$", "", word)


def _notes(view: View) -> Iterator[Passage]:
    agent, read = view.agent, workspaces.guidance_reader(view)
    for path in sorted([*agent.memory.rglob("*.md"), *agent.briefs.glob("*.md")]):
        yield from (Passage(path=str(path), text=text) for text in _cut(read(path)))


def _journal(agent: Agent) -> Iterator[Passage]:
    journal = str(agent.journal)
    for entry in Journal(agent.journal).newest_first():
        if isinstance(entry, e.Reply):
            text, origin = entry.text, "you"
        elif isinstance(entry, e.Message) or (isinstance(entry, e.ToolResult) and entry.name != "MemorySearch"):
            origin, text = narrate(entry) or ("", "")
        else:
            continue
        at = to_the_second(entry.at)
        for part in _cut(clip(text, 20 * PASSAGE_CHARACTERS)):
            yield Passage(path=journal, at=at, origin=origin, text=part)


def _cut(text: str) -> Iterator[str]:
    """At paragraphs or lines where it can be."""
    while len(text) > PASSAGE_CHARACTERS:
        ends = (text.rfind(separator, PASSAGE_CHARACTERS // 3, PASSAGE_CHARACTERS) for separator in ("\n\n", "\n", " "))
        end = next((end for end in ends if end > 0), PASSAGE_CHARACTERS)
        yield text[:end]
        text = text[end:].lstrip()
    if text:
        yield text
