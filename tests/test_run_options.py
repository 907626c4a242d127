"""`holon run` with --fresh, --model, --schema and --json."""

import json
import socket

import pytest
from support.model import Gate, Refusal, Reply, call, say
from support.rig import Rig
from support.shell import kill, until
from support.sweeps import stride
from support.terminal import Terminal

SCHEMA = {"type": "object", "properties": {"count": {"type": "integer"}}, "required": ["count"]}
FITS = '{"count": 3}'


@pytest.fixture
def with_schema(holon):
    (holon.cwd / "schema.json").write_text(json.dumps(SCHEMA))
    return "run", "--schema", "schema.json"


def test_a_fresh_job_sees_no_history_and_leaves_none(holon, model):
    model.otherwise = say("Yes.")
    for command in (["run", "Apples"], ["run", "--fresh", "Bananas"], ["run", "--fresh", "Cherries"], ["run", "Dates"]):
        holon(*command)
    fruit = [[name for name in ("Apples", "Bananas", "Cherries") if name in one.told] for one in model.requests]
    assert fruit == [["Apples"], ["Bananas"], ["Cherries"], ["Apples"]]


def test_a_model_is_for_one_job_and_has_no_fallback(holon, model):
    holon.use_model(model, top='fallback = ["local/spare"]')
    model.script(
        call("CreateWorkItem", objective="Slow") + call("WaitFor", wake="external", reason="r", recheck_after_ms=1),
        call("CompleteWorkItem", summary="Done."),
        Refusal(404, "no such model"),
        say("As ever."),
    )
    holon("run", "--model", "local/big", "Go")
    assert "no such model" in holon.run("run", "--model", "local/typo", "Go", status=1).stderr
    assert "did you mean 'local'" in holon.run("run", "--model", "locl/big", "Go", status=1).stderr
    assert holon("prompt", "--wait", "Go") == "As ever."
    assert [request.body["model"] for request in model.requests] == ["big", "big", "typo", "scripted"]
    holon("run", "--model", "", "Go", status=2)
    assert "is a program" in holon.run("run", "--model", "local/big", "--template", "checks", "Go", status=2).stderr
    assert [agent["id"] for agent in holon.json("status")] == ["main"]


def test_a_file_that_is_refused_leaves_no_new_agent(holon, model):
    (holon.cwd / "core").write_bytes(b"\x7fELF\0")
    assert "neither text nor" in holon.run("run", "--template", "reviewer", "-f", "core", "Go", status=2).stderr
    assert holon.json("status") == []


def test_json_has_what_the_job_cost_and_the_approval_that_it_awaits(holon, model):
    holon.use_model(model, top='prices."local/scripted" = { input = 100, output = 1000 }')
    holon.write("agents/main/agent.toml", 'permissions.ask = ["git push*"]')
    steps = (call("ListTasks"), say("Done."), call("ExecCommand", cmd="git push"))
    model.script(*(Reply(step.text, step.calls, usage=(4000, 100, 0)) for step in steps))
    first, second = holon.json("run", "Go"), holon.json("run", "Push", status=3)
    assert (first["tokens"], first["cost"], first["approval_id"]) == (8200, 1.0, None)
    assert (second["tokens"], second["cost"]) == (4100, 0.5)
    holon("deny", second["approval_id"])


def test_a_misfit_is_asked_for_again_with_the_reason_and_reaches_nobody(holon, model, with_schema):
    model.script(say("Three."), say('{"count": "3"}'), say(f"```json\n{FITS}\n```"))
    with Terminal(holon, *with_schema, "--fresh", "Count them") as terminal:
        *progress, result = terminal.to_the_end().splitlines()
    assert (result, [line[:19] for line in progress]) == (FITS, ["· schema: the reply"] * 2)
    first, _, third = model.requests
    assert json.dumps(SCHEMA) in first.news
    assert "at $.count, '3' is not of type 'integer'" in third.news and "Count them" in third.told
    assert [entry["reply"] for entry in holon.journal("turn_ended") if "reply" in entry] == [FITS]


def test_a_reply_that_never_fits_is_a_failure_and_the_agent_goes_on(holon, model, with_schema):
    model.otherwise = say("{}")
    done = holon.run(*with_schema, "Count", status=1)
    assert (done.stdout, len(model.requests)) == ("", 4)
    assert "after 4 tries, the reply does not fit the schema: at $, 'count' is a required property" in done.stderr
    assert holon("run", "Plain") == "{}"


def test_the_result_comes_after_the_work_its_question_and_its_check(holon, model, with_schema):
    model.script(call("WaitFor", wake="operator_input", reason="Which?"))
    done = holon.run(*with_schema, "--verify", "true", "Count", status=3)
    assert (done.stdout, done.stderr[:7]) == ("", "Which?\n")
    model.script(call("CompleteWorkItem", summary="Counted."), say(FITS))
    outcome = holon.json("prompt", "--wait", "The red ones")
    assert (outcome["text"], outcome["result"], outcome["verified"]) == (FITS, {"count": 3}, True)

    model.script(say(FITS), say(FITS) + call("CompleteWorkItem", summary="It cannot pass.", outcome="failed"))
    done = holon.run(*with_schema, "--verify", "false", "Count", status=1)
    assert (done.stdout, "Outcome: failed" in done.stderr) == ("", True)


def test_the_schema_and_the_count_of_tries_survive_a_crash(holon, model, with_schema):
    model.script(say("One"), say("Two"), gate := Gate(say("Lost")), say("Three"), say("Four"))
    process = holon.spawn(*with_schema, "Count")
    until(gate.reached.is_set)
    kill(process.pid)
    kill(holon.runner())
    gate.opened.set()
    (holon.cwd / "schema.json").unlink()
    holon("tick")
    assert (len(model.requests), json.dumps(SCHEMA) in model.requests[-1].news) == (5, True)
    assert "after 4 tries" in holon("tail")


@pytest.mark.sweep
@pytest.mark.long
def test_whichever_write_a_kill_follows_the_job_ends_once_with_its_result(model):
    def play(*plan):
        with Rig(model, plan) as rig:
            rig.save(schema := rig.root / "schema.json", json.dumps(SCHEMA))
            rig.holon("run", "--workspace", str(rig.folder), "--schema", str(schema), "Count")
            rig.settle()
            endings = [entry["result"] for entry in rig.journal("job_ended")]
            assert endings == ([FITS] if rig.messages("operator") else []), rig.strikes
            return len(rig.writes("holon"))

    model.otherwise = lambda request: say(FITS if "is not JSON" in request.told else "Three.")
    for number in range(play(), 0, -stride(19)):
        play(("holon", number, "kill after"))


def test_a_program_is_given_the_schema_and_held_to_it(holon, with_schema):
    holon.use_script(f"[ -e tried ] && echo '{FITS}' || echo Three; touch tried")
    assert holon(*with_schema, "Count") == FITS
    first, second = holon.turns()
    assert first["schema"] == second["schema"] == SCHEMA
    assert "is not JSON" in second["messages"][0]["text"]


def test_a_schema_that_points_elsewhere_is_refused_with_no_request_to_anyone(holon, model, with_schema):
    with socket.create_server(("127.0.0.1", 0)) as server:
        reference = f"http://127.0.0.1:{server.getsockname()[1]}/a.json"
        (holon.cwd / "schema.json").write_text(json.dumps({"items": {"$ref": reference}}))
        assert f"--schema schema.json: $ref '{reference}'" in holon.run(*with_schema, "Count", status=2).stderr
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert (model.requests, holon.agent().exists()) == ([], False)


def test_only_a_schema_loads_its_library(holon):
    holon.use_script("echo Done.")
    imports = holon.run("run", "Go", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    imports += (holon.home / "run/daemon.log").read_text()
    assert ("holon.work.results" in imports, "jsonschema" in imports) == (True, False)
