"""What a terminal would show of a command's output: text without colours, and only the last of what was redrawn.

It follows xterm as far as that decides which letters stand where. Bytes that mean nothing to it, such as NUL, stay.
Unlike xterm it keeps a cleared screen as scrollback, since its reader had no chance to see it.
"""

import re
from copy import copy
from unicodedata import east_asian_width

ROWS, COLUMNS = 40, 120  # of a task's terminal
_PIPE_COLUMNS = 10_000  # a pipe has no width; this only bounds the cost of rewriting a line
_TALLEST_REDRAW = 3 * ROWS  # more lines than this between two clears are a log, and are always kept

# Decoded text holds no lone surrogates, so these are free to serve as marks.
_WRAPPED = "\ud800"  # ends a row whose line goes on in the next
_RIGHT_HALF = "\ud801"  # fills the second column of a wide letter

_STYLE = re.compile(r"\x1b\[[0-9;:]*m|\x1b[\]P_^X][^\x07\x1b\n]*(?:\x07|\x1b\\)|[\x07\x0e\x0f]")
_CONTROL = re.compile(r"(\x1b\[[0-?]*[ -/]*[@-~]|\x1b[ -/]*[0-~]|[\x1b\r\b\v])")
_SEQUENCE = re.compile(r"\x1b\[(\d{0,5})(?:;(\d{0,5}))?(.)")
_OBEYED = re.compile(r"[\x07\x08\x0b\r\x0e\x0f\x1b]")
_UNFINISHED = re.compile(
    rb"(?:\x1b(?:\[[0-?]*[ -/]*|[\]P_^X][^\x07\x1b\n]*\x1b?|[ -/]*)"
    rb"|[\xc2-\xf4]|[\xe0-\xf4][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{2})\Z"
)
_LINE_DRAWING = str.maketrans("jklmnqtuvwx", "┘┐┌└┼─├┤┴┬│")
_FULL_SCREEN_MODES = {"47", "1047", "1049"}


def finished_length(data: bytes) -> int:
    """Its length without a letter or an escape sequence of which only the start is there."""
    unfinished = _UNFINISHED.search(data, max(len(data) - 1024, 0))
    return unfinished.start() if unfinished else len(data)


class Terminal:
    """`lines` ends with the rows of the screen; what comes before them has scrolled away."""

    def __init__(self, *, tty: bool = False) -> None:
        self.tty = tty
        self.width = COLUMNS if tty else _PIPE_COLUMNS
        self.lines = [""] * ROWS
        self.row = self.column = 0
        self.top, self.bottom = 0, ROWS - 1  # the rows that scroll
        self.saved_cursor = (0, 0)
        self.covered: tuple[list[str], int, int] | None = None  # the lines and the cursor under a full-screen program
        self.draws_lines = False
        self.was_sent_home = False  # whether the cursor's last jump was to the top left corner, by its address
        self.cleared_up_to = 0  # how many of `lines` came before the last clear
        self.redraws: tuple[int, ...] | None = None  # the heights of the cleared screens that are kept after the first
        self.omitted_redraws = 0

    def copy(self) -> "Terminal":
        twin = copy(self)
        twin.lines = self.lines.copy()
        return twin

    def text(self) -> str:
        return _stacked(self.scrolling_text(), self.full_screen())

    def scrolling_text(self) -> str:
        """Down to the cursor or the last row that is used, with long lines in one piece again."""
        lines, cursor_row, _ = self.covered or (self.lines, self.row, self.column)
        last = max((row for row in range(cursor_row, ROWS) if lines[row - ROWS]), default=cursor_row)
        text = "\n".join(lines[: len(lines) - ROWS + last + 1])
        return text.replace(_WRAPPED + "\n", "").replace(_WRAPPED, "").replace(_RIGHT_HALF, "")

    def full_screen(self) -> str:
        """What a full-screen program shows, while one runs."""
        rows = (line.replace(_WRAPPED, "").rstrip() for line in self.lines) if self.covered else ()
        return "\n".join(rows).rstrip().replace(_RIGHT_HALF, "")

    def feed(self, data: bytes) -> None:
        text = _STYLE.sub("", data.decode(errors="replace"))
        if self.tty:  # where a line feed alone keeps the column, as a vertical tab does
            text = re.sub(r"(?<!\r)\n", "\v", text)
        pieces = _CONTROL.split(text.replace("\r\n", "\n"))
        self._print(pieces[0])
        for control, plain in zip(pieces[1::2], pieces[2::2], strict=True):
            self._obey(control)
            if plain:
                self._print(plain)

    def _print(self, text: str) -> None:
        if "\n" not in text:
            self._write(text)
            return
        first, *rest = text.split("\n")
        self._write(first)
        if len(rest) > 3 * ROWS and not self.covered and (self.top, self.bottom) == (0, ROWS - 1):
            # Most of a long run of lines only scrolls by.
            self._write_lines(rest[: 2 * ROWS])
            self.lines += rest[2 * ROWS : -ROWS]
            rest = rest[-ROWS:]
        self._write_lines(rest)

    def _write_lines(self, lines: list[str]) -> None:
        for line in lines:
            self.column = 0
            self._line_feed()
            self._write(line)

    def _write(self, text: str) -> None:
        if self.draws_lines:
            text = text.translate(_LINE_DRAWING)
        if self.tty and not text.isascii():
            text = "".join(letter + _RIGHT_HALF if east_asian_width(letter) in "WF" else letter for letter in text)
        if self.tty and "\t" in text:
            for index, part in enumerate(text.split("\t")):
                if index:
                    self._move(self.row, self.column // 8 * 8 + 8)
                self._put(part)
        else:
            self._put(text)

    def _put(self, text: str) -> None:
        if self.column == 0 and len(self.lines[self.row - ROWS]) <= len(text) <= self.width:  # as most frames do
            self.lines[self.row - ROWS], self.column = text, len(text)
            return
        done = 0
        while done < len(text):
            if self.column >= self.width:
                self._line = self._line[: self.width].ljust(self.width) + _WRAPPED
                self.column = 0
                self._line_feed()
            part, line = text[done : done + self.width - self.column], self._line
            self._line = line[: self.column].ljust(self.column) + part + line[self.column + len(part) :]
            self.column += len(part)
            done += len(part)

    @property
    def _line(self) -> str:
        return self.lines[self.row - ROWS]

    @_line.setter
    def _line(self, text: str) -> None:
        self.lines[self.row - ROWS] = text

    def _move(self, row: int, column: int) -> None:
        furthest = max(COLUMNS - 1, min(self.column, self.width - 1))
        self.row, self.column = min(max(row, 0), ROWS - 1), min(max(column, 0), furthest)
        self.was_sent_home = False

    def _line_feed(self) -> None:
        if self.row != self.bottom:
            self.row = min(self.row + 1, ROWS - 1)
        elif self.top == 0 and not self.covered:
            self.lines.insert(len(self.lines) - ROWS + self.bottom + 1, "")
        else:
            self._scroll(self.top, 1)

    def _scroll(self, first: int, count: int) -> None:
        """Move the scrolling rows from `first` on up by `count`, or down if that is negative."""
        start, end = len(self.lines) - ROWS + first, len(self.lines) - ROWS + self.bottom + 1
        rows = self.lines[start:end]
        blank = [""] * min(abs(count), len(rows))
        self.lines[start:end] = rows[count:] + blank if count > 0 else blank + rows[:count]

    def _obey(self, control: str) -> None:
        match control:
            case "\r":
                self.column = 0
            case "\b":
                self.column = max(min(self.column, self.width - 1) - 1, 0)
            case "\v" | "\x1bD":
                self._line_feed()
            case "\x1bE":
                self._write_lines([""])
            case "\x1bM" if self.row == self.top:
                self._scroll(self.top, -1)
            case "\x1bM":
                self._move(self.row - 1, self.column)
            case "\x1b7" | "\x1b[s":
                self.saved_cursor = (self.row, self.column)
            case "\x1b8" | "\x1b[u":
                self.row, self.column = self.saved_cursor
            case "\x1b(0" | "\x1b(B":
                self.draws_lines = control == "\x1b(0"
            case "\x1bc":
                self._move(0, 0)
                self._erase_screen(2)
            case _ if control.startswith("\x1b[?"):
                if control[-1] in "hl" and _FULL_SCREEN_MODES.intersection(control[3:-1].split(";")):
                    self._switch_screen(to_full=control[-1] == "h")
            case _ if sequence := _SEQUENCE.fullmatch(control):
                self._obey_sequence(sequence[3], int(sequence[1] or 0), int(sequence[2] or 0))

    def _obey_sequence(self, letter: str, first: int, second: int) -> None:
        count, row, column, line = first or 1, self.row, self.column, self._line
        across = min(count, COLUMNS)
        match letter:
            case "A" | "B":
                self._move(row - count if letter == "A" else row + count, column)
            case "C" | "D":
                self._move(row, column + count if letter == "C" else column - count)
            case "E" | "F":
                self._move(row + count if letter == "E" else row - count, 0)
            case "G" | "`":
                self._move(row, count - 1)
            case "d":
                self._move(count - 1, column)
            case "H" | "f":
                self._move(count - 1, second - 1)
                self.was_sent_home = (self.row, self.column) == (0, 0)
            case "J":
                self._erase_screen(first)
            case "K":
                self._erase_line(first)
            case "L" | "M" if self.top <= row <= self.bottom:
                self._scroll(row, -count if letter == "L" else count)
            case "S" | "T":
                self._scroll(self.top, count if letter == "S" else -count)
            case "@" if column < len(line):
                self._line = (line[:column] + " " * across + line[column:].removesuffix(_WRAPPED))[: self.width]
            case "P":
                self._line = line[:column] + line[column + count :].removesuffix(_WRAPPED)
            case "X":
                rest = line[column + count :]
                self._line = line[:column] + " " * count + rest if rest else line[:column]
            case "b":
                self._put(line[column - 1 : column] * across)
            case "r" if count < (last := min(second or ROWS, ROWS)):
                self.top, self.bottom = count - 1, last - 1
                self._move(0, 0)

    def _erase_line(self, part: int) -> None:
        """0 is from the cursor on, 1 is up to the cursor, and 2 is all of it."""
        after = self._line[self.column + 1 :]
        if part == 0:
            self._line = self._line[: self.column]
        else:
            self._line = " " * (self.column + 1) + after if part == 1 and after else ""

    def _erase_screen(self, part: int) -> None:
        rows = {0: range(self.row + 1, ROWS), 1: range(self.row), 2: range(ROWS)}
        if self._is_a_clear(part) and not self.covered:
            self._scroll_screen_away()
        elif part in rows:
            self._erase_line(part)
            for row in rows[part]:
                self.lines[row - ROWS] = ""

    def _is_a_clear(self, part: int) -> bool:
        """Progress bars also erase downwards, but from a row that they reach by moving up."""
        if part == 0:
            return self.was_sent_home and (self.row, self.column) == (0, 0)
        if part == 1:
            return not self._line[self.column + 1 :] and not any(self.lines[-ROWS:][self.row + 1 :])
        return part == 2

    def _scroll_screen_away(self) -> None:
        while len(self.lines) > self.cleared_up_to and not self.lines[-1]:
            self.lines.pop()
        if height := len(self.lines) - self.cleared_up_to:
            self.lines[-1] = self.lines[-1].removesuffix(_WRAPPED)
            self._limit_redraws(height)
        self.cleared_up_to = len(self.lines)
        self.lines += [""] * ROWS

    def _limit_redraws(self, height: int) -> None:
        """Of many cleared screens, keep the first and as many of the latest as fill one screen."""
        if self.redraws is None or height > _TALLEST_REDRAW:
            self.redraws, self.omitted_redraws = (), 0
            return
        self.redraws += (height,)
        while len(self.redraws) > 1 and sum(self.redraws) > ROWS:
            start = len(self.lines) - sum(self.redraws)
            end = start + self.redraws[0]
            if self.omitted_redraws:
                start -= 1  # the earlier note is replaced too
            self.redraws, self.omitted_redraws = self.redraws[1:], self.omitted_redraws + 1
            screens = "screen" if self.omitted_redraws == 1 else "screens"
            self.lines[start:end] = [f"[… {self.omitted_redraws} cleared {screens} omitted …]"]

    def _switch_screen(self, *, to_full: bool) -> None:
        if to_full:
            self.covered = self.covered or (self.lines, self.row, self.column)
            self.lines = [""] * ROWS
        elif self.covered:
            lines, self.row, self.column = self.covered
            self.lines, self.covered = lines.copy(), None
        self.top, self.bottom = 0, ROWS - 1


def shown(data: bytes, *, tty: bool = False) -> str:
    if not _OBEYED.search(text := data.decode(errors="replace")):
        return text
    terminal = Terminal(tty=tty)
    terminal.feed(data)
    return terminal.text()


def shown_after(earlier: bytes, data: bytes) -> str:
    """What `data` adds to a terminal, from the first line that it changes. A full-screen program shows its screen."""
    terminal = Terminal(tty=True)
    terminal.feed(earlier)
    before, screen_before = terminal.scrolling_text(), terminal.full_screen()
    terminal.redraws = None  # so that no line of `before` is omitted later, which would look like a change
    terminal.feed(data)
    after, screen = terminal.scrolling_text(), terminal.full_screen()
    if after.startswith(before):
        added = after[len(before) :]
    else:
        old, new = before.split("\n"), after.split("\n")
        same = next((index for index, (one, other) in enumerate(zip(old, new, strict=False)) if one != other), len(old))
        added = "\n".join(new[same:])
    return _stacked(added, "" if screen == screen_before else screen)


def _stacked(text: str, screen: str) -> str:
    return text.removesuffix("\n") + "\n" + screen if text and screen else text or screen
