"""`[mcp.NAME]` in agent.toml."""

import json
import re
import shlex
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from support.model import call, say
from support.shell import PATIENCE, is_alive, kill, until

from holon.tools.mcp.connection import ENVELOPE

SUPPORT = Path(__file__).with_name("support")


def configure(holon, text):
    holon.write("agents/main/agent.toml", f'workspace = "{holon.cwd}"\n{text}\n')


def use_stdio(holon, more=""):
    configure(
        holon, f"[mcp.odd]\ncommand = {json.dumps([sys.executable, '-P', str(SUPPORT / 'mcp_stdio.py')])}\n{more}"
    )


def noted(holon, name):
    return (holon.cwd / name).read_text().split() if (holon.cwd / name).exists() else []


def results(holon, model, *steps):
    """Those of one turn, in which the model takes these steps."""
    model.script(*steps, say("Done."))
    assert holon("prompt", "--wait", "Go") == "Done."
    holon.rest()
    return model.requests[-1].results[-len(steps) :]


def offered(request):
    tools = [tool.get("function", tool) for tool in request.body["tools"]]
    return {tool["name"]: tool for tool in tools if "__" in tool["name"]}


def test_an_agent_without_servers_loads_no_client(holon, model):
    model.script(call("ListTimers"), say("Done."))
    holon("prompt", "Go")
    loaded = holon.run("wake", "main", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "holon.tools.toolbox" in loaded
    assert not re.search(r"\| +(holon\.tools\.mcp|mcp)\b", loaded)


def test_descriptions_are_stable_and_only_a_call_starts_a_known_server(holon, model):
    use_stdio(holon)
    results(holon, model, call("odd__picture"), call("odd__picture"))
    results(holon, model, call("ListTimers"))
    assert len(noted(holon, "starts")) == 1
    results(holon, model, call("odd__picture"))
    assert len(noted(holon, "starts")) == 2
    assert len({json.dumps(request.body["tools"]) for request in model.requests}) == 1
    tools = offered(model.requests[0])
    assert len(tools) == 8 and tools["odd__die"]["parameters"] == {"type": "object", "properties": {}}
    until(lambda: not any(is_alive(pid) for pid in noted(holon, "starts")), "the servers to end")

    (holon.cwd / "upgraded").touch()
    results(holon, model, call("odd__picture"))
    assert "odd__new" in offered(model.requests[-1])

    use_stdio(holon, 'tools = ["pic*"]')
    [barred] = results(holon, model, call("odd__die"))
    assert list(offered(model.requests[-1])) == ["odd__picture"]
    assert "no tool 'odd__die'" in barred["error"] and "die" not in noted(holon, "calls")


def test_a_server_gets_a_tasks_environment_and_only_it_gets_its_secret(holon, model):
    use_stdio(holon, 'env = { MODE = "calm" }\npass_env = ["ODD_TOKEN"]\n[env]\nSHARED = "yes"')
    holon.write("secrets.env", "ODD_TOKEN=sesame\nMODEL_KEY=private\n")
    holon.env["STRAY"] = "1"
    seen, task = results(holon, model, call("odd__environment"), call("ExecCommand", cmd="echo [$ODD_TOKEN]"))
    seen = json.loads(seen["content"])
    wanted = {"MODE": "calm", "SHARED": "yes", "ODD_TOKEN": "sesame", "HOLON_CALLER": "main", "cwd": str(holon.cwd)}
    assert wanted.items() <= seen.items() and not {"MODEL_KEY", "STRAY"} & set(seen)
    assert task["output"] == "[]\n"


def test_awkward_names_and_results(holon, model):
    use_stdio(holon)

    def long_name(index):
        return lambda request: call([name for name in offered(request) if "xxx" in name][index])

    first, second, picture, refused, large, _, page, huge, after = results(
        holon,
        model,
        long_name(0),
        long_name(1),
        call("odd__picture"),
        call("odd__refuse"),
        call("odd__flood", size=1_000_000),
        call("nowhere__tool"),
        lambda request: call("ReadFile", path=request.latest("whole_result")),
        call("odd__flood", size=33 * 2**20),
        call("odd__picture"),
    )
    assert (first["content"][:9], second["content"][:9]) == ("odd.name/", "odd_name_")
    note = "[image image/png: not shown (the image is damaged or incomplete; save it again)]"
    assert picture == after == {"content": f'{note}\n{{"n": 1}}'}
    assert refused == {"error": "MCP server odd answered with an error: bad arguments"}
    assert len(large["content"]) < 25_000 and large["content"].endswith("x end")
    assert Path(large["whole_result"]).stat().st_size > 1_000_000 and page["content"].startswith("start \ufffdxxx")
    assert "over 32 MiB" in huge["error"]
    assert len(noted(holon, "starts")) == 2


def test_a_dead_server_is_a_tool_error_and_is_started_again(holon, model):
    use_stdio(holon)
    died, after = results(holon, model, call("odd__die"), call("odd__picture"))
    assert re.search("exited with status 1.*out of cheese", died["error"]) and died["outcome"] == "unknown"
    assert "content" in after and noted(holon, "calls") == ["die", "picture"]

    (holon.cwd / "broken").touch()
    [unstarted] = results(holon, model, call("odd__picture"))
    assert re.match("not run: .*no licence.*mcp.odd in agent.toml", unstarted["error"])
    assert offered(model.requests[-1]) == offered(model.requests[0])


def test_a_server_that_has_never_answered_has_a_tool_to_try_again(holon, model):
    use_stdio(holon, '[mcp.absent]\ncommand = ["./absent"]')
    (holon.cwd / "broken").touch()

    def mended(_):
        (holon.cwd / "broken").unlink()
        return call("odd__connect")

    absent, broken, tools = results(holon, model, call("absent__connect"), call("odd__connect"), mended)
    assert list(offered(model.requests[0])) == ["absent__connect", "odd__connect"]
    assert f"{holon.agent()}/absent: No such file" in absent["error"] and "no licence" in broken["error"]
    assert list(offered(model.requests[-1])) == ["absent__connect", *tools["tools"]] and "odd__die" in tools["tools"]
    assert len(noted(holon, "starts")) == 3


@pytest.mark.parametrize("cause", ["crash", "stop", "abort", "timeout"])
def test_a_call_that_is_cut_off_is_never_repeated_and_leaves_no_process(holon, model, cause):
    use_stdio(holon, 'timeout = "5s"' * (cause == "timeout"))
    model.script(call("odd__hang"), say("Done."))
    holon("prompt", "Go")
    runner = holon.spawn("wake", "main")
    processes = until(lambda: noted(holon, "hanging"))
    if cause == "crash":
        kill(holon.runner())
    elif cause != "timeout":
        holon("agent", cause)
    until(lambda: runner.poll() is not None and not any(map(is_alive, processes)), "the runner and its server to end")
    holon("agent", "start")
    if cause == "abort":
        holon("prompt", "And now?")
    holon("wake", "main")
    [result] = model.requests[1].results
    assert result["outcome"] == "unknown" and "error" in result
    assert (noted(holon, "calls"), len(noted(holon, "starts"))) == (["hang"], 1)


@pytest.fixture
def http_server(holon):
    """Starts the server, on the same port each time."""
    started = []
    reservation = socket.socket()
    reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    reservation.bind(("127.0.0.1", 0))
    address = reservation.getsockname()

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(address) == 0

    def start(style="stream", secret='token_env = "SUMS_TOKEN"'):
        command = [sys.executable, "-P", SUPPORT / "mcp_http.py", str(address[1]), style]
        started.append(subprocess.Popen(command, cwd=holon.cwd))
        configure(holon, f'[mcp.sums]\nurl = "http://127.0.0.1:{address[1]}/mcp"\n{secret}')
        holon.write("secrets.env", "SUMS_TOKEN=sesame\n")
        until(is_listening, "the server to listen")
        return started[-1]

    yield start
    reservation.close()
    for process in started:
        process.kill()
        process.wait(PATIENCE)


@pytest.mark.parametrize("style", ["stream", "json", "stateless"])
def test_over_http(holon, model, http_server, style):
    http_server(style, *['headers_env = { X-Key = "SUMS_TOKEN" }'] * (style == "json"))
    added, mistaken = results(holon, model, call("sums__add", a=40, b=2), call("sums__add", a="many"))
    assert added == {"content": "The sum is 42 ✓"}
    assert "validation error" in mistaken["error"] and "outcome" not in mistaken
    assert offered(model.requests[0])["sums__add"]["description"] == "Add two numbers."


def test_every_session_is_closed_whoever_opened_it(holon, model, http_server):
    http_server(secret='type = "http"\nheaders = { Authorization = "Bearer ${SUMS_TOKEN}", X-Team = "blue" }')

    def have_all_ended(count):
        return len(noted(holon, "opened")) == count and sorted(noted(holon, "opened")) == sorted(noted(holon, "closed"))

    assert "sums__add" in holon("debug", "prompt")
    assert "MCP server sums speaks 2025-11-25" in holon("doctor", status=None)
    assert have_all_ended(2)
    model.script(call("sums__add", a=1, b=1), say("Done."))
    holon("prompt", "Go")
    holon("wake", "main")
    assert have_all_ended(3)
    holon.start_daemon()  # whose runners are forks, and run no exit handlers
    for count in (4, 5):
        results(holon, model, call("sums__add", a=1, b=1))
        until(lambda count=count: have_all_ended(count), "the session to end")
    assert set(noted(holon, "teams")) == {"blue"}


def test_a_server_that_lists_its_tools_but_denies_calls_is_a_problem_until_one_succeeds(holon, model, http_server):
    http_server()
    (holon.cwd / "calls-denied").touch()
    results(holon, model, call("sums__add", a=1, b=1))
    results(holon, model, call("sums__add", a=1, b=1))
    results(holon, model, call("ListTimers"))
    assert "MCP server sums answered 401; check the secret" in holon("status")
    assert "lists that until a call succeeds" in holon("doctor", status=None)
    assert (len(holon.journal("server_failed")), holon.journal("server_recovered")) == (1, [])
    (holon.cwd / "calls-denied").unlink()
    results(holon, model, call("sums__add", a=1, b=1))
    assert "MCP" not in holon("status")


@pytest.mark.parametrize("transport", ["stdio", "stdio 2026", "stream", "2026"])
def test_all_that_an_official_server_says_reaches_the_model(holon, model, http_server, transport):
    program = shlex.join([sys.executable, "-P", str(SUPPORT / "mcp_http.py"), "0", "stdio"])
    if transport == "stdio 2026":  # the first request that it reads decides which revision it insists on
        first = {"jsonrpc": "2.0", "id": "first", "method": "server/discover", "params": {"_meta": ENVELOPE}}
        program = shlex.join(["sh", "-c", f"(echo '{json.dumps(first)}'; cat) | {program}"])
    if transport.startswith("stdio"):
        configure(holon, f"[mcp.sums]\ncommand = {json.dumps(program)}")
    else:
        http_server(transport)

    def reword(_):
        """While no call is in progress, so that only the server's announcement tells of it."""
        (holon.cwd / "reword").touch()
        until((holon.cwd / "reworded").exists)
        return call("ListTimers")

    def await_the_wording(request):
        is_there = offered(request)["sums__double"]["description"] == "Reworded."
        model.script(say("Done.") if is_there else await_the_wording)
        return call("ExecCommand", cmd=f"echo {len(model.requests)}")

    model.script(call("sums__chart", region="Zürich", rows=3), call("sums__grow"), call("sums__double", n=21))
    model.script(reword, await_the_wording)
    assert holon("prompt", "--wait", "Go") == "Done."
    chart, _, doubled = model.requests[3].results
    assert chart["content"].startswith("Zürich has 3 rows\n[image image/png: 4x3, kept as ")
    assert chart["content"].endswith('\n{"total": 7}') and len(model.requests[1].images) == 1
    assert "sums__double" not in offered(model.requests[1]) and "sums__double" in offered(model.requests[2])
    assert doubled == {"content": "42"}
    assert 'source="sums">\nAdd before you chart.\n</message>' in model.requests[0].system
    assert noted(holon, "revision") == ["2026-07-28" if "2026" in transport else "2025-11-25"]


def test_a_wrong_or_missing_secret_is_explained_and_never_shown(holon, model, http_server):
    http_server()
    holon.write("secrets.env", "SUMS_TOKEN=barley\n")
    [wrong] = results(holon, model, call("sums__connect"))
    assert "answered 401; check the secret that its token_env" in wrong["error"]
    holon.write("secrets.env", "")
    [missing] = results(holon, model, call("sums__connect"))
    assert "token_env names in ~/.holon/secrets.env" in missing["error"]
    assert "barley" not in str(holon.journal())


def test_an_http_server_that_restarts_or_goes_away(holon, model, http_server):
    running = [http_server()]

    def after_killing(*, restart):
        def step(_):
            running[-1].kill()
            running[-1].wait()
            running.extend([http_server()] if restart else [])
            return call("sums__add", a=1, b=1)

        return step

    steps = after_killing(restart=True), call("sums__add", a=1, b=1), after_killing(restart=False)
    forgotten, added, gone = results(holon, model, *steps)
    assert forgotten["error"].startswith("not run: MCP server sums has forgotten")
    assert added == {"content": "The sum is 2 ✓"}
    assert gone["error"].startswith("not run: MCP server sums cannot be reached")


@pytest.mark.parametrize(("cause", "style"), [("abort", "stream"), ("server dies", "stream"), ("abort", "2026")])
def test_a_hanging_http_call(holon, model, http_server, cause, style):
    server = http_server(style)
    model.script(call("sums__hang"), say("Done."))
    holon("prompt", "Go")
    runner = holon.spawn("wake", "main")
    until(lambda: noted(holon, "hanging"))
    if cause == "abort":
        holon("agent", "abort")
        until((holon.cwd / "cancelled").exists, "the server to hear of it")
    else:
        server.kill()
    until(lambda: runner.poll() == 0, "the runner to end")
    assert holon.journal("tool_result")[0]["result"]["outcome"] == "unknown"
    assert noted(holon, "hanging") == ["called"]


@pytest.mark.parametrize(
    ("table", "complaint"),
    [
        ("[mcp.a]", "mcp.a: give one of command"),
        ('[mcp.a]\ncommand = ["x"]\nurl = "http://127.0.0.1/"', "mcp.a: give one of command"),
        ('[mcp.a__b]\ncommand = ["x"]', "mcp.a__b: this cannot begin a tool's name; use"),
        ('[mcp.a]\ncommand = [""]', "mcp.a.command: this names no program; write"),
        ('[mcp.a]\ncommand = ["x"]\ntoken_env = "T"', "mcp.a.token_env: this goes with url; give"),
        ('[mcp.a]\ncommand = ["x"]\nenv = { "A=B" = "c" }', "mcp.a.env: 'A=B' cannot be set"),
        ('[mcp.a]\ncommand = ["x"]\ntimeout = "soon"', "mcp.a.timeout: "),
        ('[mcp.a]\nurl = "127.0.0.1/mcp"', "mcp.a.url: this is not an HTTP URL; write"),
        ('[mcp.a]\nurl = "http://me:hunter2@127.0.0.1/"', "mcp.a.url: this holds a credential; move"),
        ('[mcp.a]\nurl = "http://127.0.0.1/"\ntoken_env = "sk-hunter2"', "mcp.a.token_env: this is not a variable's"),
        ('[mcp.a]\nurl = "http://127.0.0.1/"\nheaders = { Key = "hunter2" }', "mcp.a.headers: Key seems to hold a"),
    ],
)
def test_bad_configuration_names_the_key_and_the_remedy(holon, model, table, complaint):
    configure(holon, table)
    said = holon.run("prompt", "--wait", "Go", status=None)
    assert said.returncode and complaint in said.stderr and "hunter2" not in said.stderr
    assert not model.requests
