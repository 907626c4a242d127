import codecs
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from holon.core.text import clip, decode, one_line, printable, split_off_unfinished, storable, verbatim

unruly = st.lists(
    st.sampled_from(["\x1b", "[", "]", "2J", "\x07", "\x9b", "\r", "\n", "\u202e"]) | st.characters()
).map("".join)


def controls_in(text):
    return {letter for letter in text if unicodedata.category(letter) == "Cc" or letter == "\u202e"} - {"\n", "\t"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_byte_order_mark_gives_the_encoding_and_is_dropped(encoding):
    assert decode("\ufeffé 🙂".encode(encoding)) == "é 🙂"


def test_bytes_that_are_not_text_are_replaced_unless_that_is_unwanted():
    assert decode(b"a\xffb") == "a\ufffdb"
    with pytest.raises(UnicodeDecodeError):
        decode(codecs.BOM_UTF8 + b"\xff", "strict")


@pytest.mark.parametrize(
    ("text", "expected"),
    [("é🙂", "é🙂"), ("\ud83d\ude42", "🙂"), ("a\ud83db", "a\ufffdb")],
    ids=["whole", "pair", "half"],
)
def test_surrogates_are_joined_or_replaced(text, expected):
    assert storable(text) == expected


@pytest.mark.parametrize(
    ("text", "dropped", "spelled"),
    [
        ("é\t🙂\n", "é\t🙂\n", "é\t🙂\n"),
        ("\x1b[1;31mred", "red", r"\x1b[1;31mred"),
        ("a\x1b]0;title\x07b", "ab", r"a\x1b]0;title\x07b"),
        ("a\x1b]8;;url\x1b\\b", "ab", r"a\x1b]8;;url\x1b\b"),
        ("rm\rls", "rmls", r"rm\rls"),
        ("a\u202eb", "ab", r"a\u202eb"),
    ],
)
def test_what_a_terminal_would_obey_is_dropped_or_spelled_out(text, dropped, spelled):
    assert (printable(text), verbatim(text)) == (dropped, spelled)


@given(unruly)
def test_no_control_character_is_ever_shown(text):
    assert controls_in(printable(text) + verbatim(text)) == set()


@pytest.mark.parametrize(("text", "expected"), [(" a\n\tb ", "a b"), ("12345", "12345"), ("123456", "1234…")])
def test_one_line_of_five(text, expected):
    assert one_line(text, 5) == expected


@given(unruly, st.integers(1, 20))
def test_one_line_is_one_line_and_fits(text, width):
    line = one_line(text, width)
    assert len(line) <= width and len(line.splitlines()) <= 1 and not controls_in(line)


@pytest.mark.parametrize(
    ("limit", "expected"),
    [(10, "0123456789"), (6, "01\n[… 4 characters omitted …]\n6789"), (0, "\n[… 10 characters omitted …]\n")],
)
def test_clipping_keeps_the_start_and_more_of_the_end(limit, expected):
    assert clip("0123456789", limit) == expected


@given(st.text("abc", min_size=1), st.data())
def test_clipping_accounts_for_every_character(text, data):
    limit = data.draw(st.integers(0, len(text) - 1))
    head, note, tail = clip(text, limit).split("\n")
    assert text.startswith(head) and text.endswith(tail)
    assert (len(head + tail), note) == (limit, f"[… {len(text) - limit} characters omitted …]")


@given(st.lists(st.sampled_from([*"\x1b\x1b[]\\\x07;2mh \n\r\x9b", "hcb_", "0a1b"])), st.data())
def test_a_text_in_pieces_is_shown_as_it_would_be_whole(letters, data):
    shown, held_back = "", ""
    for letter in letters:
        held_back += letter
        if data.draw(st.booleans()):
            ready, held_back = split_off_unfinished(held_back)
            shown += printable(ready)
    assert shown + printable(held_back) == printable("".join(letters))
