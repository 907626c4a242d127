"""An index of the words in a journal's closed segments. It is a cache, and holds no text: only where to read it."""

import hashlib
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import NamedTuple, TypeVar

from holon.core import passages
from holon.core.errors import HolonError
from holon.home import segments
from holon.home.journal import Journal
from holon.home.layout import Agent, tilde

T = TypeVar("T")

NEWEST = 5000  # passages are ranked for each word, and for all the words together
PATIENCE_SECONDS = 60  # for another process that is adding to it
_TABLES = """
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS segments (name TEXT PRIMARY KEY, signature BLOB);
    CREATE TABLE IF NOT EXISTS places (id INTEGER PRIMARY KEY, digest INTEGER UNIQUE, seq INTEGER, part INTEGER);
    CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(text, content='', columnsize=0, detail=none, tokenize=ascii);
"""


class Place(NamedTuple):
    """Where a passage was last said."""

    seq: int
    part: int


class Matches(NamedTuple):
    words_at: dict[Place, set[str]]
    counts: dict[str, int]  # of the passages that have each word
    total: int


def bring_up_to_date(agent: Agent, most: int | None) -> None:
    """With at most `most` more segments. A search adds whatever is left."""
    _with_index(agent, segments.listed(agent.journal)[:-1], lambda index: None, most)


def matches(agent: Agent, closed: Sequence[str], words: Sequence[str]) -> Matches:
    """A passage may have only the tokens of a word, and not the word, so the caller looks at its text."""
    return _with_index(agent, closed, lambda index: _matches(index, words, segments.first_seq(closed[0])))


def _with_index(
    agent: Agent, closed: Sequence[str], use: Callable[[sqlite3.Connection], T], most: int | None = None
) -> T:
    def attempt() -> T:
        agent.cache.mkdir(exist_ok=True)
        with closing(sqlite3.connect(agent.search_index, PATIENCE_SECONDS, isolation_level=None)) as index:
            index.executescript(_TABLES)
            _catch_up(index, Journal(agent.journal), closed, most)
            return use(index)

    try:
        try:
            return attempt()
        except sqlite3.DatabaseError:  # it is damaged, or is of another journal
            agent.search_index.unlink(missing_ok=True)
            return attempt()
    except sqlite3.Error as error:
        raise HolonError(f"{tilde(agent.search_index)}: {error}") from None


def _catch_up(index: sqlite3.Connection, journal: Journal, closed: Sequence[str], most: int | None) -> None:
    known = dict(index.execute("SELECT name, signature FROM segments"))
    kept = {segment: segments.signature(journal.folder, segment) for segment in closed}
    has_changed = any(known[segment] != kept[segment] for segment in known.keys() & kept.keys())
    if has_changed or len(known.keys() - kept.keys()) > len(kept):  # or most of it has been pruned
        raise sqlite3.DatabaseError("it does not match the journal")
    for segment in [segment for segment in closed if segment not in known][:most]:
        with index:
            index.execute("BEGIN IMMEDIATE")
            _add(index, journal, segment)
            index.execute("INSERT OR REPLACE INTO segments VALUES (?, ?)", (segment, kept[segment]))


def _add(index: sqlite3.Connection, journal: Journal, segment: str) -> None:
    latest = {
        text: Place(entry.seq, part)
        for entry in journal.entries_of(segment)
        for part, text in enumerate(passages.of_entry(entry)[1])
    }
    for text, place in latest.items():
        digest = int.from_bytes(hashlib.blake2s(text.encode(), digest_size=6).digest(), signed=True)
        if not index.execute("UPDATE places SET seq = ?, part = ? WHERE digest = ?", (*place, digest)).rowcount:
            row = index.execute("INSERT INTO places VALUES (NULL, ?, ?, ?)", (digest, *place)).lastrowid
            index.execute("INSERT INTO words (rowid, text) VALUES (?, ?)", (row, " ".join(passages.tokens(text))))


def _matches(index: sqlite3.Connection, words: Sequence[str], first_seq: int) -> Matches:
    def newest(expression: str) -> list[Place]:
        found = "SELECT rowid FROM words WHERE words MATCH ? ORDER BY rowid DESC LIMIT ?"
        rows = index.execute(f"SELECT seq, part FROM places WHERE id IN ({found})", (expression, NEWEST))
        return [Place(*row) for row in rows if row[0] >= first_seq]

    expressions = {word: " ".join(f'"{token}"' for token in passages.tokens(word)) + "*" for word in words}
    expressions = {word: expression for word, expression in expressions.items() if expression != "*"}
    found = Matches({}, {}, index.execute("SELECT coalesce(max(id), 0) FROM places").fetchone()[0])
    for word, expression in expressions.items():
        [found.counts[word]] = index.execute("SELECT count(*) FROM words WHERE words MATCH ?", (expression,)).fetchone()
        for place in newest(expression):
            found.words_at.setdefault(place, set()).add(word)
    present = [word for word in expressions if found.counts[word]]
    if len(present) > 1:
        all_together = " ".join(expressions[word] for word in present)
        found.words_at.update({place: set(present) for place in newest(all_together)})
    return found
