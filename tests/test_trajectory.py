"""`holon transcript --format atif`. tests/system/test_harbor.py gives it to harbor's validator."""

import json

from support.model import call, say


def test_a_run_is_exported_with_its_calls_and_totals_and_no_token(holon, model):
    model.script(call("CreateCallback", summary="CI"), say("Listening.", usage=(900, 7, 800)))
    holon("run", "Listen to CI")
    printed = holon("transcript", "--format", "atif")
    trajectory = json.loads(printed)
    prompt, calling, closing = trajectory["steps"]
    assert (prompt["source"], "Listen to CI" in prompt["message"]) == ("user", True)
    assert calling["tool_calls"][0]["arguments"] == {"summary": "CI"}
    assert "[token hidden]" in calling["observation"]["results"][0]["content"]
    assert "hcb_" not in printed
    assert closing["metrics"] == {"prompt_tokens": 900, "completion_tokens": 7, "cached_tokens": 800}
    assert trajectory["final_metrics"]["total_prompt_tokens"] == holon.json("usage")[0]["input_tokens"]

    latest = json.loads(holon("transcript", "--format", "atif", "--limit", "1"))
    assert latest["steps"] == [closing | {"step_id": 1}]
    assert latest["final_metrics"]["total_prompt_tokens"] == 900


def test_an_agent_with_no_turn_has_no_trajectory(holon):
    holon("agent", "create", "new")
    done = holon.run("transcript", "--agent", "new", "--format", "atif", status=1)
    assert (done.stdout, "new has had no turn yet" in done.stderr) == ("", True)
