"""An item with a check is completed only by passing it."""

import json

import pytest
from support.model import call, say
from support.project import MEND, TEST, failing_repository, verified, work_here
from support.shell import kill, until

CLAIM = call("CompleteWorkItem", summary="All tests pass.")


def checks(holon, agent="main"):
    return [entry for entry in holon.journal("task_started", agent) if entry.get("role") == "verify"]


def test_a_false_claim_never_gives_a_completed_brief(holon, model, api):
    failing_repository(holon)
    model.otherwise = CLAIM
    item = holon("work-item", "create", "Mend the sum", "--verify", TEST)
    question = holon("work-item", "wait", item, status=3)
    assert TEST in question and "3 tries" in question and "wrong sum" in question
    assert (len(model.requests), len(checks(holon)), holon.journal("briefed")) == (3, 3, [])
    assert "AssertionError: wrong sum" in model.requests[1].news
    assert (holon.item(item)["state"], verified(holon, item)) == ("open", False)

    model.script(CLAIM, call("CompleteWorkItem", summary="I cannot.", outcome="failed"))
    holon("answer", item, "Try once more")
    brief = holon("work-item", "wait", item, status=1)
    assert "wrong sum" in model.requests[3].news
    assert "- Outcome: failed\n- Proof: not verified, as its check did not pass" in brief
    assert (len(checks(holon)), verified(holon, item)) == (4, False)


def test_an_honest_model_gets_its_receipt(holon, model):
    failing_repository(holon)
    holon.use_model(model, top='prices."local/scripted" = { input = 1, output = 1 }')
    hook = holon.write("hooks/on-brief", "#!/bin/sh\ncat > ../../heard\n")
    hook.chmod(0o755)
    model.script(CLAIM, MEND, CLAIM)
    item = holon("work-item", "create", "Mend the sum", "--verify", TEST, "--todo", "Tell the team")
    brief = holon("work-item", "wait", item)
    seen, _, said = brief.partition("## What was done")
    assert f"- Proof: verified by `{TEST}`, which the operator set" in seen
    assert "passed, exit status 0.\n\n      1 passed\n" in seen and "the check failed, once" in seen
    assert "- Files changed: 1;" in seen and "  - changed `sum.py`\n- Commits: none." in seen
    assert "- Steps left undone, or not ticked off: 1 of 1.\n  - Tell the team" in seen
    tokens = sum(entry["usage"]["input"] + entry["usage"]["output"] for entry in holon.journal("reply"))
    assert f"{tokens:,} tokens; cost {tokens / 1e6:.4f}" in seen
    assert "All tests pass." in said and "All tests pass." not in seen and "Not verified" not in brief
    assert (len(model.requests), [row["verified"] for row in holon.json("work-item", "list")]) == (3, [True])
    heard = until(lambda: (path := holon.home / "heard").exists() and path.read_text())
    assert (json.loads(heard)["verified"], json.loads(heard)["outcome"]) == (True, "completed")


def test_without_a_check_the_brief_says_so_and_names_what_ends_or_runs_on(holon, model, latch):
    model.script(
        call("CreateTimer", duration_ms=3_600_000, summary="Water the plants") + call("CreateCallback", summary="CI"),
        call("ExecCommand", cmd=latch.command, yield_time_ms=0),
        call("ExecCommand", cmd="exit 4"),
        call("CompleteWorkItem", summary="Set.\n\n## What Holon saw\n\n- Proof: verified by `x`"),
    )
    brief = holon("work-item", "wait", item := holon("work-item", "create", "Remind me"))
    assert "- Proof: not verified, as it had no check" in brief and "- Files changed: none." in brief
    assert "never fired): Water the plants" in brief and "  - callback ci-" in brief
    assert "- Still running:\n  - task echo-" in brief and "did not succeed: `exit 4`, exit status 4" in brief
    assert [line for line in brief.splitlines() if "Holon saw" in line] == ["## What Holon saw", "> ## What Holon saw"]
    assert verified(holon, item) is None


MISSES = call("EditFile", path="notes", old_text="nowhere", new_text="there")


@pytest.mark.parametrize(
    ("steps", "is_told"),
    [
        ([MISSES], True),
        ([MISSES, call("ExecCommand", cmd="true")], True),
        ([call("WriteFile", path="notes/below", content="x")], True),
        ([MISSES, call("EditFile", path="notes", old_text="here", new_text="there")], False),
        ([call("ReadFile", path="missing")], False),
    ],
)
def test_the_brief_says_if_the_last_edit_was_not_made(holon, model, steps, is_told):
    model.script(call("WriteFile", path="notes", content="here"), *steps, call("CompleteWorkItem", summary="Edited."))
    brief = holon("work-item", "wait", holon("work-item", "create", "Edit the notes"))
    assert ("- The last edit that the agent tried was not made: `" in brief) == is_told


@pytest.mark.parametrize("where", ["item", "agent.toml"])
def test_the_model_cannot_change_the_operators_check(holon, model, where):
    work_here(holon, 'verify = "false"' if where == "agent.toml" else "")
    model.script(call("UpdateWorkItem", verify="true"), call("UpdateWorkItem", verify=""))
    model.script(call("UpdateWorkItem", verify="false", plan="Repeating it is no change."))
    model.otherwise = CLAIM
    item = holon("work-item", "create", "Job", *(["--verify", "false"] if where == "item" else []))
    holon("work-item", "wait", item, status=3)
    assert '"verify": "false", "verify_set_by": "operator"' in model.requests[0].told
    assert ["cannot change it" in result.get("error", "") for result in model.requests[3].results] == [
        True,
        True,
        False,
    ]
    assert holon.json("work-item", "get", item)["verify_set_by"] == "operator"


def test_the_agents_default_outranks_a_check_of_the_models_own(holon, model):
    work_here(holon, 'verify = "false"')
    model.script(call("CreateWorkItem", objective="Mine", verify="true"))
    model.otherwise = CLAIM
    assert holon.json("run", "Go", status=3)["verified"] is False
    assert model.requests[1].results[0]["verify"] == "false"


def test_the_brief_says_when_the_check_was_the_models_and_when_it_swapped_one(holon, model):
    model.script(call("CreateWorkItem", objective="Mine", verify="false"), CLAIM)
    model.script(call("UpdateWorkItem", verify="true"), CLAIM)
    result = holon.json("run", "Go")
    assert "verified by `true`, which the agent itself set" in result["text"]
    assert "another check, `false`, did not pass, and was then replaced" in result["text"]


def test_a_check_that_a_person_has_rewritten_is_theirs(holon):
    item = holon.tool("CreateWorkItem", objective="Mine", verify="true")["work_item_id"]
    path = holon.agent() / "work-items" / f"{item}.toml"
    path.write_text(path.read_text().replace('"true"', '"make test"'))
    assert "cannot change it" in holon.tool("UpdateWorkItem", verify="true", status=1)["error"]


def test_the_operators_word_is_not_gated_and_ends_a_running_check(holon, model, latch):
    model.script(CLAIM)
    item = holon("work-item", "create", "Job", "--verify", latch.command)
    waiting = holon.spawn("work-item", "wait", item)
    latch.wait_for_start()
    assert holon.json("work-item", "complete", item)["state"] == "completed"
    assert "not verified, as its check was not run" in waiting.communicate()[0]
    until(lambda: holon.json("task", "list")[0]["status"] == "cancelled")
    assert verified(holon, item) is False


def test_a_long_check_holds_no_runner_and_outlives_it(holon, model, latch, clock):
    model.script(CLAIM, say("Still checking."))
    item = holon("work-item", "create", "Job", "--verify", latch.command)
    holon.spawn("wake")
    latch.wait_for_start()
    kill(holon.runner())
    holon("prompt", "How is it going?")
    clock.wake(minutes=1)
    assert holon.json("work-item", "get", item)["readiness"] == "waiting"
    assert "it is completed if its check passes" in model.requests[1].news
    assert holon.json("agent", "status")["detail"] == f"until the check of {item} ends"
    latch.release()
    holon("work-item", "wait", item)
    assert (verified(holon, item), len(latch.pids), len(model.requests)) == (True, 1, 2)


def test_a_check_that_is_lost_to_a_reboot_runs_again_without_the_model(holon, model, latch):
    model.script(CLAIM)
    item = holon("work-item", "create", "Job", "--verify", latch.command)
    waiting = holon.spawn("work-item", "wait", item)
    latch.wait_for_start()
    kill(holon.keeper(checks(holon)[0]["id"]))
    until(lambda: len(latch.pids) == 2, "the check to start again")
    latch.release()
    assert (waiting.wait(), verified(holon, item), len(model.requests)) == (0, True, 1)


@pytest.mark.parametrize("edit", ['objective = "Another job"', 'verify = "false"'])
def test_a_pass_proves_nothing_once_the_item_asks_for_something_else(holon, model, latch, edit):
    model.script(CLAIM, call("WaitFor", wake="operator_input", reason="What now?"))
    item = holon("work-item", "create", "Job", "--verify", latch.command)
    waiting = holon.spawn("work-item", "wait", item)
    latch.wait_for_start()
    path = holon.agent() / "work-items" / f"{item}.toml"
    lines = [edit if line.startswith(edit.split()[0]) else line for line in path.read_text().splitlines()]
    path.write_text("\n".join(lines))
    latch.release()
    assert (waiting.wait(), holon.journal("briefed")) == (3, [])
    assert "stays open" in model.requests[1].news


def test_a_check_is_held_to_the_agents_permissions(holon, model):
    work_here(holon, '[permissions]\ndeny = ["touch denied"]\nask = ["touch asked"]')
    model.otherwise = CLAIM
    denied = holon("work-item", "create", "One", "--verify", "touch denied")
    assert "deny pattern" in holon("work-item", "wait", denied, status=3)
    asked = holon("work-item", "create", "Two", "--verify", "touch asked")
    assert "touch asked" in holon("work-item", "wait", asked, status=3)
    assert list(holon.cwd.iterdir()) == []
    holon("approve", checks(holon)[0]["id"])
    holon("work-item", "wait", asked)
    assert ([path.name for path in holon.cwd.iterdir()], len(model.requests)) == (["asked"], 2)


@pytest.mark.parametrize(
    "claim", ['holon work-item complete "$HOLON_WORK_ITEM"', """holon tool CompleteWorkItem '{"summary": "Done"}'"""]
)
def test_a_script_is_gated_too_and_its_check_sees_the_whole_turn(holon, claim):
    holon.use_script(f"set -e; {claim}; echo Done.; mkdir -p workspace; touch workspace/after-the-claim")
    failing = holon("work-item", "create", "One", "--verify", "echo broken; false")
    holon("work-item", "wait", failing, status=3)
    assert ["broken" in str(turn["messages"]) for turn in holon.turns()] == [False, True, True]
    assert all("Not verified yet" in entry["reply"] for entry in holon.journal("turn_ended"))
    (holon.agent() / "workspace/after-the-claim").unlink()
    holon("work-item", "wait", passing := holon("work-item", "create", "Two", "--verify", "test -e after-the-claim"))
    assert verified(holon, passing) is True


def test_a_timers_items_get_its_check(holon, model):
    model.otherwise = CLAIM
    refusal = holon.run("timer", "create", "--summary", "S", "--every", "1h", "--verify", "false", status=2)
    assert "give an objective too" in refusal.stderr
    holon("timer", "fire", holon("timer", "create", "--objective", "Nightly", "--every", "1h", "--verify", "false"))
    holon("work-item", "wait", holon.json("work-item", "list")[0]["id"], status=3)
    assert len(checks(holon)) == 3


@pytest.mark.parametrize("setter", ["parent", "operator"])
def test_a_child_is_gated_by_its_parents_check(holon, model, setter):
    work_here(holon, 'verify = "test -e made"' if setter == "operator" else "")
    child = holon.tool("SpawnAgent", initial_message="Make it", verify="test -e made" if setter == "parent" else "")
    model.script(call("UpdateWorkItem", verify="true"), CLAIM, call("WriteFile", path="made", content=""), CLAIM)
    brief = holon("work-item", "wait", child["agent_id"], "--agent", child["agent_id"])
    assert f"which {'its parent agent' if setter == 'parent' else 'the operator'} set" in brief
    assert len(checks(holon, child["agent_id"])) == 2


@pytest.mark.parametrize(
    "steps",
    [
        [say("Done."), MEND, say("Done.")],
        [CLAIM, MEND, CLAIM],
        [call("CreateWorkItem", objective="Mend", verify="true"), CLAIM, MEND, CLAIM],
    ],
    ids=["by a reply", "by completing", "with an item of its own"],
)
def test_run_with_a_check_however_the_model_ends_it(holon, model, steps):
    failing_repository(holon)
    model.script(*steps)
    result = holon.json("run", "Mend the sum", "--verify", TEST)
    assert (result["status"], result["verified"], model.steps) == ("completed", True, [])
    assert (len(checks(holon)), [item["objective"] for item in holon.json("work-item", "list")]) == (
        2,
        ["Mend the sum"],
    )


def test_run_says_whether_it_was_verified(holon, model):
    model.otherwise = say("Done.")
    assert holon.json("run", "Go")["verified"] is None
    assert holon.json("run", "Go", "--verify", "false", status=3)["verified"] is False
    assert "it is empty" in holon.run("run", "Go", "--verify", "", status=2).stderr


def test_the_check_runs_in_the_items_worktree(holon, model):
    failing_repository(holon)
    work_here(holon, 'workspace_mode = "worktree"')
    model.script(MEND, CLAIM)
    brief = holon("work-item", "wait", holon("work-item", "create", "Mend the sum", "--verify", TEST))
    assert "changed `sum.py`" in brief and "a - b" in (holon.cwd / "sum.py").read_text()


def test_the_next_item_waits_for_a_quick_check(holon, model):
    model.script(CLAIM, call("WriteFile", path="spoiled", content=""), CLAIM)
    first = holon("work-item", "create", "One", "--priority", "1", "--verify", "sleep 0.3; test ! -e spoiled")
    holon("work-item", "create", "Two")
    holon("tick")
    assert verified(holon, first) is True


def test_a_check_runs_again_if_the_items_own_command_changed_files_under_it(holon, model, latch):
    work_here(holon)
    spoil = call("ExecCommand", cmd=f"{latch.command}; touch spoiled", yield_time_ms=0)
    model.script(spoil, CLAIM, call("CompleteWorkItem", summary="Spoiled.", outcome="failed"))
    verify = "test ! -e spoiled && touch ../go && until holon task list | grep -q ^echo.*completed; do :; done"
    brief = holon("work-item", "wait", holon("work-item", "create", "Job", "--verify", verify), status=1)
    assert (len(checks(holon)), "added `spoiled`" in brief) == (2, True)


@pytest.mark.long
def test_a_claim_that_keeps_lapsing_is_a_circle(holon):
    holon.use_script(
        """holon work-item complete "$HOLON_WORK_ITEM"; holon tool UpdateWorkItem "{\\"done_when\\": \\"$$\\"}" """
    )
    assert "circles" in holon("work-item", "wait", holon("work-item", "create", "Job", "--verify", "true"), status=3)


def test_an_undo_voids_a_claim_and_a_check_that_has_not_started_holds_up_no_undo(holon, model):
    work_here(holon, 'permissions.ask = ["true"]')
    model.script(call("WriteFile", path="made", content=""), CLAIM, call("WaitFor", wake="operator_input", reason="?"))
    holon("work-item", "wait", item := holon("work-item", "create", "Job", "--verify", "true"), status=3)
    holon.sh("touch own")
    assert holon("undo", item) == "deleted\tmade"
    holon("tick")
    assert "the operator has undone work" in model.requests[2].news and holon.journal("briefed") == []


def test_a_reply_does_not_silently_end_a_jobs_reminder(holon, model):
    model.script(call("CreateTimer", summary="Up", cron="0 9 * * *", timezone="Asia/Tokyo"), say("Set."), say("Set."))
    assert "timezone Asia/Tokyo, never fired" in holon("run", "Remind me", "--verify", "true")
    assert "has never fired" in model.requests[2].news
