"""What an agent has kept: its notes, its briefs and its journal."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from msgspec import Struct

from holon.core import passages
from holon.core.entries import Entry
from holon.core.masking import masked
from holon.core.passages import Query, rarity
from holon.core.text import one_line, start_that_fits, storable
from holon.core.times import to_the_second
from holon.home.journal import Journal
from holon.home.store import View
from holon.work import workspaces

INDEX = "MEMORY.md"
LONGEST_INDEX = 8000
MOST_NAMED_NOTES = 50
OLD_LOOKS = 5  # into closed segments, for each passage that is wanted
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


def search(view: View, wanted: str, limit: int) -> list[Passage]:
    """Passages with more of the rarer words come first, and among equals the newer."""
    query, journal = Query(wanted), Journal(view.agent.journal)
    *closed, newest = journal.segments() or [""]
    recent = list(_notes(view))
    for entry in reversed(journal.entries_of(newest) if newest else []):
        recent += _of_entry(journal, entry)
    matches: dict[str, Passage] = {}
    for passage in recent:
        matches.setdefault(passage.text, passage)
    total = len(matches)
    words_in = {text: words for text in matches if (words := query.found_in(text))}
    counts = Counter(word for words in words_in.values() for word in words)

    if closed:
        from holon.work import passage_index

        old = passage_index.matches(view.agent, closed, query.words)
        counts.update(old.counts)
        total += old.total
        ranked = sorted(
            old.words_at, key=lambda place: (rarity(old.words_at[place], counts, total), place), reverse=True
        )
        for passage in islice(_still_matching(journal, ranked[: OLD_LOOKS * limit], query), limit):
            matches.setdefault(passage.text, passage)
            words_in[passage.text] = query.found_in(passage.text)

    def score(text: str) -> float:
        return (1 if matches[text].at else NOTE_WEIGHT) * rarity(words_in[text], counts, total)

    return [matches[text] for text in sorted(words_in, key=score, reverse=True)[:limit]]


def _notes(view: View) -> Iterator[Passage]:
    agent, read = view.agent, workspaces.guidance_reader(view)
    for path in sorted([*agent.memory.rglob("*.md"), *agent.briefs.glob("*.md")]):
        yield from (Passage(path=str(path), text=text) for text in passages.cut(read(path)))


def _of_entry(journal: Journal, entry: Entry) -> list[Passage]:
    origin, texts = passages.of_entry(entry)
    return [Passage(path=str(journal.folder), at=to_the_second(entry.at), origin=origin, text=text) for text in texts]


def _still_matching(journal: Journal, places: Iterable[tuple[int, int]], query: Query) -> Iterator[Passage]:
    for seq, part in places:
        found = _of_entry(journal, entry)[part : part + 1] if (entry := journal.entry(seq)) else []
        yield from (passage for passage in found if query.found_in(passage.text))
