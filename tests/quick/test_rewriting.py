"""What WriteFile and EditFile leave as it was."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from holon.core.errors import HolonError
from holon.core.masking import masked
from holon.core.rewriting import TextFile

KEY = "made-up-key-123"
BOM = b"\xef\xbb\xbf"


def file(data):
    return TextFile("file", data, [KEY])


@pytest.mark.parametrize(
    ("before", "old", "new", "after"),
    [
        (b"one\r\ntwo\r\n", "two", "two\nnew", b"one\r\ntwo\r\nnew\r\n"),
        (b"one\r\ntwo\r\nthree\r\n", "\ntwo", "", b"one\r\nthree\r\n"),
        (b"one\r\ntwo\r\n", "one\r\ntwo", "1\n2", b"1\r\n2\r\n"),
        (b"one\r\ntwo\r\n", "one\r", "1", b"1\r\ntwo\r\n"),
        (b"one\r\ntwo", "two", "two\nnew", b"one\r\ntwo\r\nnew"),
        (b"one\rtwo\r", "one\ntwo", "1\n2\n3", b"1\r2\r3\r"),
        (b"a\r\nb\nc\r\n", "b", "b\nx", b"a\r\nb\nx\nc\r\n"),
        (b"a\r\nb\nc\r\nd\r\n", "a\nb\nc\n", "a\nb\nC\n", b"a\r\nb\nC\r\nd\r\n"),
        (b"a\r\nb\r\n", "a\r\n", "a\n", b"a\nb\r\n"),
        (b"a\nb\n", "a", "a\nx", b"a\nx\nb\n"),
        (BOM + b"one\n", "\ufeffone", "1", BOM + b"1\n"),
        (b"caf\xe9\nx\n", "x", "y", b"caf\xe9\ny\n"),
        (b"caf\xe9\nx\n", "caf\ufffd\nx", "caf\ufffd\ny", b"caf\xe9\ny\n"),
        ("\ufeffé\r\n".encode("utf-16-le"), "é", "è\nx", "\ufeffè\r\nx\r\n".encode("utf-16-le")),
    ],
)
def test_an_edit(before, old, new, after):
    assert file(before).edited(old, new) == after


@pytest.mark.parametrize(
    ("before", "content", "after"),
    [
        (BOM + b"one\r\ntwo\r\n", "one\nnew\n", BOM + b"one\r\nnew\r\n"),
        (BOM + b"one\r\n", "\ufeffone\r\nnew\n", BOM + b"one\r\nnew\r\n"),
        (b"a\r\nb\nc\r\n", "a\nb\nc\nd\n", b"a\r\nb\nc\r\nd\r\n"),
        (b"a\n", "a\r\n", b"a\r\n"),
        (b"", "a\r\nb\n", b"a\r\nb\n"),
        (b"caf\xe9\ncaf\xe8\nx\n", "caf\ufffd\ncaf\ufffd\ny\n", b"caf\xe9\ncaf\xe8\ny\n"),
        (b"\0\r\n", "text\n", b"text\n"),
        (f"A={KEY}\nB=1\n".encode(), f"B=2\nA={'*' * len(KEY)}\n", f"B=2\nA={KEY}\n".encode()),
    ],
)
def test_a_rewrite(before, content, after):
    assert file(before).rewritten(content) == after


@pytest.mark.parametrize(
    ("before", "content", "complaint"),
    [
        (f"A={KEY}\n".encode(), "A=****\n", "holds a secret"),
        (f"A={KEY}\n".encode(), f"export A={'*' * len(KEY)}\n", "holds a secret"),
        (f"A={KEY}\nB=1\n".encode(), "B=1\n", "holds a secret"),
        (f"A={KEY}\nB={KEY}\n".encode(), f"A={'*' * len(KEY)}\nC={'*' * len(KEY)}\n", "holds a secret"),
        (b"caf\xe9\n", "le caf\ufffd\n", "not UTF-8"),
        (b"caf\xe9\n", "caf\ufffd\nthé\n", "not UTF-8"),
        (b"long\n", "lo[… the rest of this line is omitted]\n", "left out"),
    ],
)
def test_a_rewrite_that_would_lose_something_is_refused(before, content, complaint):
    with pytest.raises(HolonError, match=complaint):
        file(before).rewritten(content)


def test_an_edit_is_told_what_the_asterisks_are():
    with pytest.raises(HolonError, match="stand for a secret"):
        file(f"A={KEY}\n".encode()).edited(f"A={'*' * len(KEY)}", "")


@given(st.lists(st.sampled_from([b"a", b"b", b"\n", b"\r\n", b"\xe9", "é".encode(), KEY.encode(), BOM])).map(b"".join))
def test_writing_back_what_was_read_changes_no_byte(data):
    shown = masked([KEY], "".join(file(data).lines()))
    assert file(data).rewritten(shown) == data
    assert file(data).rewritten(shown.replace("\r\n", "\n")) == data


SOURCE = "import os\n\ndef load(path):\n\twith open(path) as file:\n\t\treturn file.read()\n\ndef save(path):\n\tpass\n"


@pytest.mark.parametrize(
    ("wanted", "account", "shown"),
    [
        (
            "    with open(path) as file:\n        return",
            "whitespace from lines 4 to 5",
            "\twith open(path) as file:\n",
        ),
        ("open( path )", "whitespace from line 4", "\twith open(path) as file:"),
        ("def load(path):\n\twith open(name) as f:", "nearest text is at lines 2 to 5", "\twith open(path) as file:"),
        ("return file.readlines()", "nearest text is at lines 4 to 6", "\t\treturn file.read()"),
        ("(path):", "at lines 3, 7; include more", "[lines 5 to 8]\n\t\treturn file.read()\n\ndef save(path):\n\tpass"),
    ],
)
def test_a_failed_edit_shows_the_text_to_copy(wanted, account, shown):
    with pytest.raises(HolonError) as raised:
        TextFile("a.py", SOURCE.encode()).edited(wanted, "")
    first_line, _, quoted = str(raised.value).partition("\n")
    assert account in first_line and shown in quoted


def test_a_failed_edit_shows_no_key_and_nothing_that_is_unlike_it():
    file = TextFile(".env", b"KEY=sk-0123456789abc  # mine\n", ["sk-0123456789abc"])
    with pytest.raises(HolonError, match=r"KEY=\*{16}  # mine"):
        file.edited("#mine", "")
    with pytest.raises(HolonError, match="nor is anything like it"):
        file.edited("something else entirely", "")


def test_replace_all_keeps_each_lines_ending():
    assert TextFile("a", b"x\r\nx\nx").edited("x", "y\nz", replace_all=True) == b"y\r\nz\r\ny\nz\ny\r\nz"
    assert TextFile("a", b"aaa").edited("aa", "b", replace_all=True) == b"ba"
