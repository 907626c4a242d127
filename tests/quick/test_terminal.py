import pytest
from hypothesis import given
from hypothesis import strategies as st

from holon.core import novelty
from holon.core.entries import ToolCall
from holon.core.excerpts import Room, end_that_fits, first_page
from holon.core.terminal import COLUMNS, ROWS, finished_length, shown, shown_after
from holon.tasks.censor import Censor

KEY = b"sk-0123456789abcdef"
FULL_SCREEN, BACK = b"\x1b[?1049h\x1b[H", b"\x1b[?1049l"


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"\ra 1%\ra 99%\nwarning\n\rb 1%\rb 99%\n", "a 99%\nwarning\nb 99%\n"),
        (b"one\r\ntwo\r\r\n\r\n", "one\ntwo\n\n"),
        (b"\x1b[1;31mred\x1b[0m \x1b]8;;http://a\x1b\\link\x1b]8;;\x07\x1b(B", "red link"),
        (b"|\b/\b-\bok _\bu", "ok u"),
        (b"a long frame\rshort", "shortg frame"),
        (b"a long frame\r\x1b[Kshort\x1b[2K\x1b[1Gnew", "new"),
        (b"a 1\nb 1\n\x1b[2Aa 2\n\x1b[2Kb 2\n\x1b[1Fb 3\n", "a 2\nb 3\n"),
        (b"kept\nold\nold\n\x1b[2A\x1b[Jnew\n", "kept\nnew\n"),
        (b"\x1b[?25l\x1b7wait\x1b8done\x1b[?25h\x1b[>4;2m", "done"),
        (b"n\n" * 500 + b"1\n\x1b[A2\n", "n\n" * 500 + "2\n"),
        (b"\x1b[0m" + b"x" * 25_000 + b"\n", "x" * 25_000 + "\n"),
        (b"\x1b[0m\ttab \0 \x0c\xff  \n\n", "\ttab \0 \x0c\ufffd  \n\n"),
    ],
    ids=range(12),
)
def test_output_is_what_a_terminal_would_show(data, expected):
    assert shown(data) == expected


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"$ vi\r\n" + FULL_SCREEN + b"top\x1b[3;5Hlow", "$ vi\ntop\n\n    low"),
        (b"$ vi\r\n" + FULL_SCREEN + b"gone" + BACK + b"$ ", "$ vi\n$ "),
        (FULL_SCREEN + b"a\r\nb\r\nc\r\nbar\x1b[1;3r\x1b[3H\nd", "b\nc\nd\nbar"),
        (FULL_SCREEN + b"a\r\nb\r\nc\x1b[H\x1b[M\x1b[2H\x1b[Lx\x1b[H\x1bMy", "y\nb\nx\nc"),
        (b"abcd\r\x1b[P\x1b[C\x1b[@x\x1b[X", "bx d"),
        (b"\x1b(0lq\x1b[2bk\x1b(Bq", "┌───┐q"),
        ("漢字x\x1b[5Gy".encode(), "漢字y"),
        (b"x" * COLUMNS + b" \ry\r\n", "x" * COLUMNS + "y\n"),
        (b"a\tb\nc\r", "a       b\n         c"),
    ],
    ids=range(9),
)
def test_a_program_may_draw_on_its_terminal(data, expected):
    assert shown(data, tty=True) == expected


@pytest.mark.parametrize(
    ("earlier", "data", "expected"),
    [
        (b"banner\r\n>>> ", b"1\r\n1\r\n>>> ", "1\n1\n>>> "),
        (b"start\r\n10%", b"\r20%", "20%"),
        (b"a\r\n", b"\x1b[?25l", ""),
        (b"a\r\n" + FULL_SCREEN + b"one\r\ntwo", b"\x1b[HONE", "ONE\ntwo"),
        (b"a\r\n", b"note\r\n" + FULL_SCREEN + b"one", "note\none"),
        (FULL_SCREEN + b"one\r\ntwo", BACK + b"one\r\n$ ", "one\n$ "),
    ],
)
def test_what_is_new_on_a_terminal(earlier, data, expected):
    assert shown_after(earlier, data) == expected


CLEARS = [b"\x1b[H\x1b[2J", b"\x1b[2J\x1b[3J\x1b[H", b"\x1bc", b"\x1b[1;1H\x1b[0J", b"\x1b[1J\x1b[H"]


@pytest.mark.parametrize("tty", [False, True])
@pytest.mark.parametrize("clear", CLEARS)
def test_a_cleared_screen_is_kept_but_redraws_do_not_flood(clear, tty):
    assert shown(clear + b"FAILED\r\n" + clear + clear + b"Done", tty=tty) == "FAILED\nDone"
    frames = b"".join(clear + (b"frame %d\r\n" % number) * 15 for number in range(100))
    latest = "".join(f"frame {number}\n" * 15 for number in (97, 98, 99))
    assert shown(b"FAILED\r\n" + frames, tty=tty) == "FAILED\n[… 97 cleared screens omitted …]\n" + latest


def test_a_log_between_clears_is_not_taken_for_a_redraw():
    assert shown(b"a\n\x1bc" + b"log\n" * 500 + b"\x1bcframe\n" * 100).count("log\n") == 500


def test_frames_that_erase_from_the_top_row_or_on_a_full_screen_are_not_kept():
    assert shown(b"old\n\x1b[A\x1b[Jnew\n\r\x1b[A\x1b[Jnewer\n") == "newer\n"
    assert shown(FULL_SCREEN + b"old\x1b[H\x1b[2Jnew", tty=True) == "new"


@pytest.mark.parametrize("times", [1, 100])
def test_the_same_screen_after_a_clear_is_new(times):
    exchange = b"again\r\n\x1b[H\x1b[2Jsame\r\n$ "
    assert shown_after(b"$ " + exchange * times, exchange) == "again\nsame\n$ "


SEQUENCES = st.builds(
    "\x1b[{}{}".format, st.sampled_from(["", "2", "99999", "3;9", "?1049"]), st.sampled_from("ABCDGHJKLMPSTX@bhlr")
)
DRAWING = st.lists(SEQUENCES | st.sampled_from([*"\r\n\b\t\x1b漢", "\x1bM", "\x1bc", "x" * 130, "y\n" * 4 * ROWS]))


@given(DRAWING, st.binary(), st.booleans())
def test_any_output_gives_text_without_escapes(drawing, junk, tty):
    assert b"\x1b" not in shown("".join(drawing).encode() + junk, tty=tty).encode()


@pytest.mark.parametrize("end", [b"", b"\x1b", b"\x1b[3", b"\x1b]0;title", "é".encode()[:1], "😀".encode()[:3]])
def test_what_is_half_written_is_left_for_later(end):
    assert finished_length("é\x1b[m".encode() + end) == 5


@given(st.lists(st.sampled_from(["word ", "\n", "\r\n", "漢", '"', "\x1b[31m", "z" * 300])), st.integers(100, 400))
def test_pages_fit_and_leave_nothing_out(parts, size):
    data, room, pages = "".join(parts).encode(), Room(size, size), []
    whole = shown(data)
    while data:
        page = first_page(data, room)
        pages.append(page.text)
        data = data[page.length :]
    assert "".join(pages) == whole
    assert all(map(room.holds, pages))
    assert len(end_that_fits(whole, size).encode()) <= size
    assert whole.endswith(end_that_fits(whole, size))


def test_frames_take_no_room_on_a_page_and_a_page_ends_with_a_line():
    frames = b"\rframe" * 9000 + b"\nwarning\n"
    assert first_page(frames + b"x" * 500, Room(100, 100)) == ("frame\nwarning\n", len(frames))


def censored(chunks, harmless=0):
    censor = Censor([KEY], harmless)
    return b"".join(map(censor.filter, chunks)) + censor.held


@pytest.mark.parametrize("gap", [b"", b"\x1b[01;31m\x1b[K", b"\r", b"\x1b]0;t\x07", b"\x1b(B"])
@pytest.mark.parametrize("harmless", [0, 3])
def test_a_key_is_masked_whatever_splits_it(gap, harmless):
    data = b"is " + KEY[:2] + gap + KEY[2:9] + gap + KEY[9:] + b" s"
    for chunks in (*([data[:cut], data[cut:]] for cut in range(len(data))), [bytes([byte]) for byte in data]):
        stored = censored(chunks, harmless)
        assert len(stored) == len(data)
        assert stored.replace(gap, b"")[3 + harmless :] == b"*" * (len(KEY) - harmless) + b" s"


@given(st.lists(st.sampled_from([b"s", b"k-0", b"\x1b", b"[m", b"\r", b"x"])), st.sampled_from([0, 3]))
def test_what_only_begins_like_a_key_is_unchanged(chunks, harmless):
    assert censored(chunks, harmless) == b"".join(chunks)


def test_a_prompt_is_not_held_back_for_one_letter():
    assert Censor([KEY], harmless=3).filter(b"yes\x1b[0m") == b"yes\x1b[0m"


def test_the_same_input_is_progress_if_its_reply_is_new():
    def mark(output):
        return novelty.of_call(ToolCall("1", "TaskInput", {"task_id": "pdb", "text": "next\n"}), {"output": output})

    assert mark("-> a = 1") != mark("-> return a") == mark("-> return a")


def test_the_note_in_a_cut_does_not_make_a_repeat_look_new():
    notes = (f'a\n[… 99999 bytes omitted …] TaskOutput(task_id="make-{name}", offset=9)\nb' for name in ("abc", "xyz"))
    assert len(set(map(novelty.without_noise, notes))) == 1
