"""The writer of new TOML files."""

import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from holon.core.items import Step, Wait, WorkItem
from holon.core.records import build, to_values
from holon.home.toml_text import new

awkward = st.sampled_from(['"', '"""', "'''", "\\", "\n", "\r", "\r\n", "\t", "\0", "\x1b", "\x7f", "#", " = ", "é"])
texts = st.lists(awkward | st.characters(codec="utf-8"), max_size=6).map("".join)
items = st.builds(
    WorkItem,
    objective=texts.filter(str.strip),
    priority=st.integers(-999, 999),
    depends_on=st.lists(texts, max_size=2),
    plan=texts,
    todo_list=st.lists(st.builds(Step, text=texts, state=st.sampled_from(["pending", "completed"])), max_size=2),
    wait=st.none() | st.builds(Wait, wake=st.just("external"), reason=texts),
)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({}, ""),
        ({"b": "x", "gone": None, "a": 7, "c": True, "d": 2.5}, 'b = "x"\na = 7\nc = true\nd = 2.5\n'),
        ({"a": 'é "q" \\'}, 'a = "é \\"q\\" \\\\"\n'),
        ({"a": "one\ntwo"}, 'a = """\none\ntwo"""\n'),
        ({"a": "one\r\ntwo"}, 'a = "one\\r\\ntwo"\n'),
        ({"a": []}, "a = []\n"),
        ({"a": ["x", "y\nz"]}, 'a = ["x", "y\\nz"]\n'),
        ({"a": {"b": "x\ny", "c": 1}}, 'a = { b = "x\\ny", c = 1 }\n'),
        ({"a": [{"b": 1}, {"b": 2}]}, "a = [\n  { b = 1 },\n  { b = 2 },\n]\n"),
    ],
)
def test_how_a_new_file_reads(values, expected):
    assert new(values) == expected


@given(texts, texts)
def test_any_text_reads_back_under_any_key(key, text):
    assert tomllib.loads(new({key: text})) == {key: text}


@given(items)
def test_any_item_reads_back_and_a_line_added_by_hand_lands_in_no_table(item):
    values = tomllib.loads(new(to_values(item)) + "ticket = 7\n")
    assert values.pop("ticket") == 7
    assert build(WorkItem, values) == item
