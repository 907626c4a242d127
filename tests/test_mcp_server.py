"""`holon mcp`, judged by the official client."""

import json
import subprocess
import sys
from base64 import b64decode

import anyio
from mcp import Client, StdioServerParameters
from support.pictures import picture
from support.shell import HOLON, PATIENCE, is_alive, until

from holon.api.mcp import blocks_of


def converse(holon, talk, *options, **client_options):
    async def run():
        server = StdioServerParameters(command=HOLON, args=["mcp", *options], env=holon.env, cwd=holon.cwd)
        with anyio.fail_after(PATIENCE):
            async with Client(server, **client_options) as client:
                return await talk(client)

    return anyio.run(run)


async def use(client, name, **arguments):
    result = await client.call_tool(name, arguments)
    values = json.loads(result.content[0].text)
    assert result.is_error == ("error" in values)
    return values


def test_it_offers_the_registry_and_reports_mistakes_as_tool_errors(holon):
    async def talk(client):
        listed = [(tool.name, tool.description, tool.input_schema) for tool in (await client.list_tools()).tools]
        assert listed == [(tool["name"], tool["description"], tool["parameters"]) for tool in holon.json("tool")]
        assert "objective is missing" in (await use(client, "CreateWorkItem"))["error"]
        assert "did you mean 'ListTimers'" in (await use(client, "ListTimer"))["error"]
        assert await use(client, "ListTimers") == {"timers": []}

    converse(holon, talk)
    converse(holon, talk, mode="legacy")


def test_work_outlasts_the_client_and_a_stopped_agent_leaves_it_to_the_next_one(holon, latch):
    holon("agent", "create", "desk")
    holon("agent", "stop", "desk")

    async def begin(client):
        item = (await use(client, "CreateWorkItem", objective="Ship it ✓"))["work_item_id"]
        await use(client, "CreateTimer", summary="Look again", interval_ms=3_600_000)
        task = (await use(client, "ExecCommand", cmd=f"{latch.command}; echo built", yield_time_ms=0))["task_id"]
        waited = await use(client, "WaitFor", wake="task_result", resource=task, reason="the build")
        assert waited["status"] == "waiting" and "next" not in waited
        return item, task

    item, task = converse(holon, begin, "--agent", "desk")
    assert holon.item(item, "desk")["objective"] == "Ship it ✓"
    assert is_alive(latch.wait_for_start())
    latch.release()
    until(lambda: not holon.keeper(task, "desk"))
    holon("tick")

    async def finish(client):
        assert (await use(client, "TaskOutput", task_id=task))["output"] == "built\n"
        assert [timer["summary"] for timer in (await use(client, "ListTimers"))["timers"]] == ["Look again"]
        await use(client, "CompleteWorkItem", work_item_id=item, summary="Shipped.")

    converse(holon, finish, "--agent", "desk")
    assert "Shipped." in (holon.agent("desk") / "briefs" / f"{item}.md").read_text()
    assert not holon.journal("turn_started", "desk")


def test_what_the_client_sets_up_wakes_the_agents_engine(holon):
    holon.use_script("true")
    holon.start_daemon()
    converse(holon, lambda client: use(client, "CreateTimer", summary="Look again", duration_ms=1))
    [message] = until(holon.turns)[0]["messages"]
    assert (message["origin"], message["text"][:10]) == ("timer", "Look again")


def test_a_slow_call_holds_up_no_other_and_its_task_survives_cancelling(holon, latch):
    async def talk(client):
        async with anyio.create_task_group() as group:
            group.start_soon(lambda: use(client, "ExecCommand", cmd=latch.command, yield_time_ms=300_000))
            await anyio.to_thread.run_sync(latch.wait_for_start)
            assert [task["status"] for task in (await use(client, "ListTasks"))["tasks"]] == ["running"]
            group.cancel_scope.cancel()
        assert await use(client, "ListTimers") == {"timers": []}

    converse(holon, talk)
    assert is_alive(latch.pids[0])


def test_it_exits_when_its_stdin_ends_even_during_a_call(holon, latch):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    slow = {"name": "ExecCommand", "arguments": {"cmd": latch.command, "yield_time_ms": 300_000}}
    with subprocess.Popen([HOLON, "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        for message in (
            {"id": 1, "method": "initialize", "params": hello},
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/call", "params": slow},
        ):
            print(json.dumps({"jsonrpc": "2.0"} | message), file=server.stdin, flush=True)
        latch.wait_for_start()
        server.communicate(timeout=PATIENCE)
    assert server.returncode == 0


def test_the_client_cannot_answer_for_the_operator(holon):
    async def talk(client):
        item = (await use(client, "WaitFor", wake="operator_input", reason="May I?"))["work_item_id"]
        assert "error" in await use(client, "UpdateWorkItem", work_item_id=item, plan_status="ready")
        return item

    assert holon.item(converse(holon, talk))["plan_status"] == "needs_input"


def test_read_file_shows_the_client_an_image(holon):
    (holon.cwd / "shot.png").write_bytes(picture())

    async def talk(client):
        return (await client.call_tool("ReadFile", {"path": str(holon.cwd / "shot.png")})).content

    _, image = converse(holon, talk)
    assert (image.mime_type, b64decode(image.data)) == ("image/png", picture())


def test_a_results_images_follow_its_json(tmp_path):
    (tmp_path / "a.png").write_bytes(b"first")
    (tmp_path / "b.jpeg").write_bytes(b"second")
    names = {"a.png": "image/png", "gone.png": "image/png", "b.jpeg": "image/jpeg"}
    result = {"path": "a", "images": [{"path": str(tmp_path / name), "media_type": names[name]} for name in names]}
    text, first, gone, second = blocks_of(result)
    assert json.loads(text.text) == result and "is not shown" in gone.text
    shown = [(block.type, block.mime_type, b64decode(block.data)) for block in (first, second)]
    assert shown == [("image", "image/png", b"first"), ("image", "image/jpeg", b"second")]
    assert len(blocks_of({"timers": []})) == 1


def test_the_package_is_optional(holon):
    loaded = holon.run("--help", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "Serve an agent's tools" in loaded.stdout
    assert not [line for line in loaded.stderr.splitlines() if line.split("|")[-1].strip().startswith("mcp")]

    without = "import sys; sys.modules['mcp'] = None; from holon.cli.main import main; main()"
    done = subprocess.run([sys.executable, "-c", without, "mcp"], capture_output=True, text=True)
    [complaint] = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (1, "") and "pipx install --force '.[mcp]'" in complaint
    assert "no agent 'nobody'" in holon.run("mcp", "--agent", "nobody", status=1).stderr
