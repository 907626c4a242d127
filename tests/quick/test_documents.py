"""Holon's changes to a file that a person wrote."""

import re
import textwrap

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from holon.core.items import WorkItem
from holon.core.records import build, to_values
from holon.home import documents, yaml_text
from holon.system import durable

SAMPLES = {
    "toml": "# mine\nobjective = 'Fix it'  # soon\nticket = 7\n"
    'state = "open"\n\ntodo_list = [\n  "a",  # first\n  "b",\n]\n# end\n',
    "yaml": "# mine\nobjective: 'Fix it'  # soon\nticket: 7\nstate: open\n\ntodo_list:\n- a  # first\n- b\n# end\n",
}
texts = st.text(st.characters(codec="utf-8")) | st.sampled_from(
    ["no", "12:30", "null", "a: b", "one\n\n two\n", '"""', "- x"]
)
steps = st.lists(st.fixed_dictionaries({"text": texts}, optional={"state": st.just("completed")}), max_size=4)
waits = st.none() | st.fixed_dictionaries({"wake": st.just("external"), "reason": texts.filter(bool)})
updates = st.fixed_dictionaries({}, optional={"plan": texts, "answer": texts, "todo_list": steps, "wait": waits})


def change(path, **values):
    was = to_values(documents.read(path, WorkItem, strict=False)[0], everything=True)
    documents.change(path, WorkItem, values, was)


@pytest.mark.parametrize("suffix", SAMPLES)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(changes=st.lists(updates, max_size=3))
def test_any_update_reads_back_and_leaves_other_lines_alone(tmp_path, suffix, changes):
    path = tmp_path / f"item.{suffix}"
    path.write_text(SAMPLES[suffix])
    expected = {"objective": "Fix it", "todo_list": ["a", "b"]}
    for values in changes:
        change(path, **values)
        expected |= values
    assert documents.read(path, WorkItem, strict=False)[0] == build(WorkItem, expected)
    assert path.read_text().startswith("".join(SAMPLES[suffix].splitlines(keepends=True)[:5]))
    assert "\n# end\n" in path.read_text()


# The ways in which a person may write each key. Those after the first four are their own.
YAML_ENTRIES = {
    "plan": [" P", "", " ~", " 'P'  # why", " |\n  a\n\n  b", " >-\n  a\n  b", " |+\n  a\n", " a\n  b", '\n  "a\n  b"'],
    "answer": [" no", " ''", "  # none yet", " !!str 5", " |\n  # no comment"],
    "todo_list": [
        *(" [a, b]", " [\n  a,\n  b\n  ]", " []", "\n- a\n- b", "\n  - a  # one-off\n\n  # between\n  - a"),
        *(
            "\n- text: a\n  state: completed\n- {text: b}",
            "\n-\n  a\n- |\n  b",
            "\n-  # to-do\n  text: a\n- b",
            "\n- a\n-",
        ),
    ],
    "wait": [
        "\n  wake: external\n  reason: R",
        " {wake: external, reason: R}",
        "\n  wake: external\n  reason: >\n    R",
    ],
    "ticket": [" 007", "\n  a:\n  - {b: c}", "\n  'a: b': [~, 'null', '']", " {}"],
    "'#1: mine'": [" x"],
}


@st.composite
def yaml_files(draw):
    keys = draw(st.lists(st.sampled_from(list(YAML_ENTRIES)), unique=True))
    entries = ["objective: Fix it", *(f"{key}:{draw(st.sampled_from(YAML_ENTRIES[key]))}" for key in keys)]
    body = "".join(f"# note {number}\n{entry}\n" for number, entry in enumerate(draw(st.permutations(entries))))
    if draw(st.integers(0, 4)) == 0:  # an anchor, which a splice may break
        body = body.replace("objective: Fix it", "done_when: &same Fix it\nobjective: *same")
    start, end = draw(st.sampled_from([("", ""), ("---\n", "...\n"), ("%YAML 1.1\n---\n", "# end")]))
    return start + textwrap.indent(body, draw(st.sampled_from(["", "  "]))) + end


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(text=yaml_files(), values=updates, done_when=st.sampled_from([{}, {"done_when": "New"}]))
def test_yaml_in_any_style_takes_any_update_and_keeps_the_rest(tmp_path, text, values, done_when):
    (path := tmp_path / "item.yaml").write_text(text)
    change(path, **values, **done_when)
    before, after = yaml_text.parse(text), yaml_text.parse(updated := path.read_text())
    assert build(WorkItem, after, strict=False) == build(WorkItem, before | values | done_when, strict=False)
    assert [after.get(key) for key in ("ticket", "#1: mine")] == [before.get(key) for key in ("ticket", "#1: mine")]
    if not ("&same" in text and done_when):
        assert re.findall(r"# note \d", updated) == re.findall(r"# note \d", text)


@pytest.mark.parametrize("suffix", SAMPLES)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data())
def test_a_mangled_file_is_a_problem_or_can_be_changed(tmp_path, suffix, data):
    text, signs = (
        SAMPLES[suffix],
        [*"\n\t\r :-#&*!?|>[]{}'\"=.,\\\0\x85\u2028\ufeff", "\n  ", "? ", "*a", "&a ", "<<: "],
    )
    for place, cut in data.draw(st.lists(st.tuples(st.integers(0, len(text)), st.integers(0, 6)), max_size=3)):
        text = text[:place] + data.draw(st.sampled_from(signs)) + text[place + cut :]
    (path := tmp_path / f"item.{suffix}").write_text(text, newline="")
    try:
        item = documents.read(path, WorkItem, strict=False)[0]
    except documents.UnreadableError as error:
        assert all(problem.line >= 1 and "\n" not in problem.message for problem in error.problems)
    else:
        values = {"state": "completed", "plan": "a\nb", "todo_list": [{"text": "a"}, {"text": "c"}]}
        change(path, **values)
        assert documents.read(path, WorkItem, strict=False)[0] == build(WorkItem, to_values(item) | values)


@pytest.mark.parametrize("suffix", SAMPLES)
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_a_change_of_state_is_a_one_line_diff(tmp_path, suffix, encoding, newline):
    real, link = tmp_path / "real", tmp_path / f"item.{suffix}"
    text = SAMPLES[suffix].replace("\n", newline)
    real.write_bytes(text.encode(encoding))
    real.chmod(0o640)
    link.symlink_to(real)
    change(link, state="completed")
    assert real.read_bytes() == text.replace("open", "completed").encode(encoding)
    assert link.is_symlink()
    assert real.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("suffix", SAMPLES)
def test_ticking_a_step_changes_only_its_line(tmp_path, suffix):
    path = tmp_path / f"item.{suffix}"
    path.write_text(SAMPLES[suffix])
    change(path, todo_list=[{"text": "a"}, {"text": "b", "state": "completed"}])
    pairs = zip(SAMPLES[suffix].splitlines(), path.read_text().splitlines(), strict=True)
    assert ["completed" in new for old, new in pairs if old != new] == [True]


def test_a_save_in_the_instant_before_holons_write_is_not_lost(tmp_path, monkeypatch):
    path, exchange = tmp_path / "item.toml", durable._exchange
    path.write_text('objective = "Old"\n')
    saves = ['objective = "Newest"\n', 'objective = "New"\n']

    def save_first(*names):
        if saves:
            (tmp_path / "saved").write_text(saves.pop())
            (tmp_path / "saved").rename(path)
        return exchange(*names)

    monkeypatch.setattr(durable, "_exchange", save_first)
    documents.change(path, WorkItem, {"plan": "P"}, {"plan": ""})
    assert path.read_text() == 'objective = "Newest"\nplan = "P"\n'
