"""Holon's changes to a file that a person wrote."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from holon.core.items import WorkItem
from holon.core.records import build, to_values
from holon.home import documents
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
