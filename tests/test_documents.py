"""WorkItem files, as people write them and as Holon changes them."""

from support.model import Gate, call
from support.shell import until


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


def test_slips_show_in_check_and_in_the_status_of_a_sleeping_agent_and_stop_nothing(holon):
    holon.use_script('holon tool CompleteWorkItem \'{"summary": "Done."}\'')
    holon.write("agents/main/work-items/job.yaml", "objective: Fix #123 today\nticket: 7\n")
    assert "job.yaml:1: objective: YAML takes '#123 today'" in holon("check", status=1)
    holon("tick")
    assert (holon.agent() / "briefs/job.md").exists() and holon("check") == ""
    for name, place in (("agents/main/agent.yaml", "agent.toml"), ("config.yml", "config.toml")):
        holon("tick")
        stray = holon.write(name, "model: a/b\n")
        assert f"{name}:1: Holon does not read this; what it holds belongs in {place}" in holon("status")
        stray.unlink()
