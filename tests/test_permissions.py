import pytest
from support.http import over_socket
from support.model import call, say
from support.shell import until

RULES = '[permissions]\nask = ["touch merged*"]\ndeny = ["touch forbidden*"]\n'


@pytest.mark.parametrize("verdict", ["approve", "deny"])
@pytest.mark.parametrize("way", ["command", "api"])
def test_an_ask_waits_at_no_cost_for_the_operator_alone(holon, model, verdict, way):
    holon.write("agents/main/agent.toml", RULES)
    model.script(call("ExecCommand", cmd="touch merged") + call("ExecCommand", cmd="touch after"), say("Noted."))
    model.script(call("CompleteWorkItem", summary="Over."))
    item = holon("work-item", "create", "Merge")
    assert holon("work-item", "wait", item, status=3).endswith("\ntouch merged")
    [approval] = (waiting["id"] for waiting in holon.json("agent", "status")["waiting_on_you"])
    holon("prompt", "--wait", "Yes, go ahead")
    assert (
        "only the operator" in holon.tool("ExecCommand", cmd=f"holon approve {approval}", yield_time_ms=60000)["output"]
    )
    holon.start_daemon()
    holon.rest()
    assert (len(model.requests), list((holon.agent() / "workspace").iterdir())) == (2, [])

    if way == "api":
        assert (
            over_socket(holon, "POST", f"/api/control/agents/main/{verdict}", {"approval_id": approval}).status == 200
        )
    else:
        holon(verdict, approval[:8])
    until(lambda: holon.journal("briefed"))
    assert [path.name for path in (holon.agent() / "workspace").iterdir()] == ["merged"] * (verdict == "approve")
    assert ("I denied" in model.requests[2].told) == (verdict == "deny")
    assert "Your wait is over" not in model.requests[2].told
    assert "no waiting approval" in holon.run("approve", approval, status=1).stderr


def test_deny_and_the_list_of_tools_bind_the_agent_and_its_children_but_not_the_operator(holon, model):
    holon.write("agents/main/agent.toml", RULES + 'tools = ["ExecCommand", "Spawn*"]')
    denied = call("ExecCommand", cmd="touch forbidden") + call("WriteFile", path="x", content="x")
    model.script(
        denied + call("ExecCommand", cmd="holon task run S --cmd 'touch forbidden'", yield_time_ms=60000), say("No.")
    )
    holon("run", "Go")
    assert [tool["function"]["name"] for tool in model.requests[0].body["tools"]] == ["ExecCommand", "SpawnAgent"]
    assert ["permissions.tools" in str(result) or "forbids" in str(result) for result in model.requests[1].results] == [
        True
    ] * 3
    child = holon.tool("SpawnAgent", initial_message="Job")["task_id"]
    assert "forbids" in holon.tool("ExecCommand", "--agent", child, cmd="touch forbidden", status=1)["error"]
    holon("task", "run", "Mine", "--cmd", "touch forbidden")
