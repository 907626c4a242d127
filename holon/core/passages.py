"""The pieces of text that a search of an agent's memory finds, and how they rank."""

import math
import re
from collections.abc import Collection, Iterator, Mapping

from holon.core import entries as e
from holon.core.errors import InvalidError
from holon.core.narration import narrate
from holon.core.text import clip

PASSAGE_CHARACTERS = 800
LONGEST_ENTRY = 20 * PASSAGE_CHARACTERS
MOST_WORDS = 32
_TOKEN = re.compile(r"[a-z0-9]+|[^\W_]")  # a letter outside ASCII stands alone, as many scripts have no spaces


class Query:
    """Each of its words matches the start of a word."""

    def __init__(self, text: str) -> None:
        stems = (re.sub(r"(?<=\w{4})(ing|ed|es|s)$", "", word) for word in re.findall(r"\w+", text.casefold()))
        self.words = list(dict.fromkeys(stems))[:MOST_WORDS]
        if not self.words:
            raise InvalidError("the query has no words; give some")
        choices = "|".join(map(re.escape, sorted(self.words, key=len, reverse=True)))
        self._pattern = re.compile(f"(?<![a-z0-9])(?:{choices})")

    def found_in(self, text: str) -> set[str]:
        return set(self._pattern.findall(text.casefold()))


def rarity(words: Collection[str], counts: Mapping[str, int], total: int) -> float:
    """Of the words that a passage has, where `counts` says how many of all `total` passages have each."""
    return sum(math.log(1 + total / max(counts[word], 1)) for word in sorted(words))


def tokens(text: str) -> list[str]:
    return _TOKEN.findall(text.casefold())


def of_entry(entry: e.Entry) -> tuple[str, list[str]]:
    """Who said it, and its passages."""
    if isinstance(entry, e.Reply):
        origin, text = "you", entry.text
    elif isinstance(entry, e.Message) or (isinstance(entry, e.ToolResult) and entry.name != "MemorySearch"):
        origin, text = narrate(entry) or ("", "")
    else:
        return "", []
    return origin, list(cut(clip(text, LONGEST_ENTRY)))


def cut(text: str) -> Iterator[str]:
    """At paragraphs or lines where it can be."""
    while len(text) > PASSAGE_CHARACTERS:
        ends = (text.rfind(separator, PASSAGE_CHARACTERS // 3, PASSAGE_CHARACTERS) for separator in ("\n\n", "\n", " "))
        end = next((end for end in ends if end > 0), PASSAGE_CHARACTERS)
        yield text[:end]
        text = text[end:].lstrip()
    if text:
        yield text
