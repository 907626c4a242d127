"""WorkItem files, as people write them and as Holon changes them."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.model import Gate, call
from support.shell import until

from holon.core.items import WorkItem
from holon.core.records import build, to_values
from holon.home import documents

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


def test_a_broken_file_is_named_and_kept_while_the_others_run(holon, model):
    model.script(call("CompleteWorkItem", summary="Done."))
    broken = holon.write("agents/main/work-items/a.toml", 'priority = 1\nobjective = "no closing quote\n')
    holon.write("agents/main/work-items/b.toml", 'objective = "Fine"\n')
    assert "a.toml:2: not valid TOML" in holon.run("tick").stderr
    assert holon.run("tick").stderr == ""
    assert "a.toml:2: " in holon("status")
    assert broken.read_text() == 'priority = 1\nobjective = "no closing quote\n'
    assert holon.item("b")["state"] == "completed"


def test_an_edit_during_a_turn_survives_and_is_told(holon, model):
    gate = Gate(call("UpdateWorkItem", plan="The model's plan"))
    model.script(gate, call("WaitFor", wake="external", reason="CI"))
    path = holon.write("agents/main/work-items/job.toml", 'objective = "Job"\n')
    holon.spawn("tick")
    until(gate.reached.is_set)
    path.write_text('objective = "A better job"\n')
    gate.opened.set()
    holon.rest()
    assert (holon.item("job")["objective"], holon.item("job")["plan"]) == ("A better job", "The model's plan")
    assert 'objective: now "A better job", was "Job"' in model.requests[1].news


def test_an_item_with_a_brief_runs_again_only_when_reopened(holon, model):
    model.otherwise = call("CompleteWorkItem", summary="Done.")
    path = holon.write("agents/main/work-items/job.toml", 'objective = "Job"\n')
    holon("tick")
    path.write_text('objective = "Job"\n')
    holon("tick")
    assert (len(model.requests), path.read_text()) == (1, 'objective = "Job"\n')
    assert holon.json("work-item", "get", "job")["state"] == "completed"
    path.write_text('objective = "Another job"\n')
    assert "has another objective's brief" in holon("status")
    holon("work-item", "reopen", "job")
    holon("tick")
    assert len(model.requests) == 2
