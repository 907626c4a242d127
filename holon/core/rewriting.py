"""What a file holds after WriteFile or EditFile.

A model sees a file without its exact line endings, with provider keys masked, and with a mark for each byte that is
not UTF-8. What it writes back must not cost the file any of those.
"""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from functools import cached_property

from holon.core.errors import HolonError
from holon.core.masking import masked
from holon.core.near_misses import account_of_matches, account_of_miss
from holon.core.text import sniff_encoding

_BYTE_ORDER_MARK, _NOT_UTF_8 = "\ufeff", "\ufffd"
_LONGEST_LINE = 100_000  # in which a line's own ending is looked for
_OMISSION = r"\[… (?:\d+ characters omitted …|the rest of this line is omitted)\]"


class TextFile:
    def __init__(self, name: str, data: bytes, keys: Sequence[str] = ()) -> None:
        self.name = name
        self.keys = keys
        self.encoding = sniff_encoding(data)[1]
        self.errors = "surrogateescape" if self.encoding == "utf-8" else "surrogatepass"  # so no byte is lost
        try:
            self.text = data.decode(self.encoding, self.errors)
        except UnicodeDecodeError:  # it only begins like UTF-16 or UTF-32
            self.encoding, self.errors = "utf-8", "surrogateescape"
            self.text = data.decode(self.encoding, self.errors)
        # A lone CR ends a line only where nothing else does. Elsewhere it is content, such as a progress bar's.
        self.line_end = r"\r" if "\r" in self.text and "\n" not in self.text else r"\r?\n"

    @property
    def is_binary(self) -> bool:
        return "\0" in self.text

    def lines(self) -> list[str]:
        """As ReadFile gives them."""
        return re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", _readable(self.text))

    def rewritten(self, content: str) -> bytes:
        if self.is_binary:
            return content.encode()
        mark = _BYTE_ORDER_MARK if self.text.startswith(_BYTE_ORDER_MARK) else ""
        old, new = self.text.removeprefix(mark), content.removeprefix(mark)
        text = mark + self._in_place_of(old, new, self._usual_ending(old))
        if any(text.count(key) < old.count(key) for key in self.keys):
            raise HolonError(
                f"not written: {self.name} holds a secret, shown to you as asterisks, which would be lost; "
                "change the other lines with EditFile"
            )
        if any(cut not in old for cut in re.findall(_OMISSION, new)):
            raise HolonError(f"not written: the text has a mark where a part of {self.name} was left out; use EditFile")
        return self._encoded(text)

    def edited(self, old_text: str, new_text: str, *, replace_all: bool = False) -> bytes:
        pieces, position = [], 0
        for start, end in self._find(old_text, replace_all):
            pieces += [self.text[position:start], self._replacement(start, end, old_text, new_text)]
            position = end
        return self._encoded("".join(pieces) + self.text[position:])

    def _replacement(self, start: int, end: int, old_text: str, new_text: str) -> str:
        old = self.text[start:end]
        if old == old_text and old_text.replace("\r", "") == new_text.replace("\r", ""):
            new = new_text  # the line endings are the very thing to change
        else:
            ending = self._usual_ending(old) or self._usual_ending(self._end_of_line(end))
            new = self._in_place_of(old, new_text, ending or self._ending_of_file)
        if old.startswith(_BYTE_ORDER_MARK) and not new.startswith(_BYTE_ORDER_MARK):
            new = _BYTE_ORDER_MARK + new
        if old.endswith("\r") and self.text.startswith("\n", end) and not new.endswith("\r"):
            new += "\r"
        return new

    def _find(self, wanted: str, replace_all: bool) -> list[tuple[int, int]]:
        """Where it stands, whatever its line endings."""
        if not wanted:
            raise HolonError("old_text is empty; give the text to replace, or write the whole file with WriteFile")
        pattern = re.compile(self.line_end.join(map(re.escape, re.split(rf"{self.line_end}|\n", wanted))))
        readable = _readable(self.text)
        if not (matches := [found.span() for found in pattern.finditer(readable)]):
            if pattern.search(masked(self.keys, readable)):
                raise HolonError(f"the asterisks in old_text stand for a secret in {self.name}; leave them out of it")
            raise HolonError(f"old_text is not in {self.name}{account_of_miss(self._masked_lines(), wanted)}")
        start, end = matches[0]
        second_letter = start + (2 if readable.startswith("\r\n", start) else 1)
        if not replace_all and (second := pattern.search(readable, second_letter)):  # it may overlap the first
            starts = sorted({second.start(), *(start for start, _ in matches)})
            account = account_of_matches(self._masked_lines(), starts, end - start)
            raise HolonError(f"old_text occurs more than once in {self.name}{account}")
        return matches

    def _masked_lines(self) -> list[str]:
        return masked(self.keys, self.lines())

    def _end_of_line(self, position: int) -> str:
        end = self.text.find("\n", position, position + _LONGEST_LINE) + 1
        return self.text[max(end - 2, position) : end]

    @cached_property
    def _ending_of_file(self) -> str:
        return self._usual_ending(self.text)

    def _usual_ending(self, text: str) -> str:
        return next((ending for ending, _ in Counter(re.findall(self.line_end, text)).most_common(1)), "")

    def _in_place_of(self, old: str, new: str, usual_ending: str) -> str:
        """`new`, in which each line that reads like one of `old` is that very line."""
        originals: dict[str, deque[tuple[str, str]]] = defaultdict(deque)
        for line, ending in self._split(old):
            originals[masked(self.keys, _readable(line))].append((line, ending))
        lines = []
        for line, ending in self._split(new):
            original, its_ending = originals[line].popleft() if originals.get(line) else (line, "")
            is_left_to_us = ending == "\n" or (ending and usual_ending != "\n")  # a CR for an LF file is meant
            lines += [original, (its_ending or usual_ending or ending) if is_left_to_us else ending]
        return "".join(lines)

    def _split(self, text: str) -> list[tuple[str, str]]:
        pieces = [*re.split(rf"({self.line_end}|\n)", text), ""]
        return list(zip(pieces[::2], pieces[1::2], strict=True))

    def _encoded(self, text: str) -> bytes:
        if _readable(self.text) != self.text and _beyond_ascii(text) - _beyond_ascii(self.text):
            raise HolonError(
                f"not written: {self.name} is not UTF-8, and this would damage the letters shown as {_NOT_UTF_8} or "
                "mix two encodings; change only ASCII text with EditFile, or use a command"
            )
        return text.encode(self.encoding, self.errors)


def _readable(text: str) -> str:
    """With a mark for each byte that could not be decoded. It keeps its length, so that offsets hold for both."""
    return text if text.isascii() else re.sub("[\ud800-\udfff]", _NOT_UTF_8, text)


def _beyond_ascii(text: str) -> set[str]:
    return {letter for letter in set(text) if not letter.isascii()}
