"""Against real servers, by `make test-live`. Only variables that start with HOLON_LIVE_ are read."""

import os
import socket
import subprocess
import urllib.request

import pytest
from support.model import call, say
from support.pictures import picture
from support.shell import until

LIVE = {name.removeprefix("HOLON_LIVE_"): value for name, value in os.environ.items() if name.startswith("HOLON_LIVE_")}
PATH = os.environ["PATH"]
APIS = ["openai-chat", "anthropic", "openai-responses"]


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    """A llama-server with a window of 8,192 tokens."""
    if "GGUF" not in LIVE:
        pytest.skip("set HOLON_LIVE_GGUF to a small chat model's file")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    program = LIVE.get("LLAMA_SERVER", "llama-server")
    options = ["-m", LIVE["GGUF"], "--host", "127.0.0.1", "--port", str(port), "-c", "8192", "-np", "1", "--jinja"]
    folder = tmp_path_factory.mktemp("llama")

    def is_up():
        try:
            return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"http://127.0.0.1:{port}/health")
        except OSError:
            assert server.poll() is None, (folder / "log").read_text()

    with open(folder / "log", "w") as log:
        server = subprocess.Popen([program, *options], stdout=log, stderr=log, env={"PATH": PATH, "HOME": str(folder)})
    try:
        until(is_up, "llama-server")
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        server.kill()
        server.wait()


def use(holon, url, api):
    holon.configure(f'model = "real/m"\n[providers.real]\napi = "{api}"\nbase_url = "{url}"\nmax_output_tokens = 200\n')


@pytest.mark.parametrize("api", APIS)
def test_a_real_server_streams_replies_and_reports_usage(holon, llama, api):
    use(holon, llama, api)
    assert holon("prompt", "--wait", "Say hello.")
    assert holon("prompt", "--wait", "Say it again.")
    first, second = (entry["usage"] for entry in holon.journal("reply"))
    assert not first.get("estimated")
    assert (0 < first["input"] < second["input"], first["output"] > 0, second["cached"] > 0) == (True, True, True)


@pytest.mark.parametrize("api", APIS)
def test_a_real_server_accepts_a_history_with_tool_calls_from_another_model(holon, model, llama, api):
    model.script(say("Looking.", reasoning="thought") + call("ListTasks") + call("ListTimers"), say("Nothing runs."))
    holon("prompt", "--wait", "What runs?")
    use(holon, llama, api)
    assert holon("prompt", "--wait", "Thank you.")
    assert holon.journal("paused") == []


@pytest.mark.parametrize("api", APIS)
def test_a_real_server_states_its_window(holon, llama, api):
    use(holon, llama, api)
    assert holon("prompt", "--wait", "Say hello.")
    assert holon.json("model", "list")[0]["window"] == 8192


@pytest.mark.parametrize("api", APIS)
def test_a_real_server_without_sight_is_asked_again_with_a_note(holon, llama, api):
    use(holon, llama, api)
    (holon.cwd / "shot.png").write_bytes(picture())
    assert holon("prompt", "--wait", "Say hello.", "--file", "shot.png")
    assert holon.journal("images_refused")


@pytest.mark.parametrize("api", APIS)
def test_a_real_model_calls_a_tool_and_the_effect_is_on_disk(holon, api):
    """A small model is lost after its first call, and reads slowly. So it has few tools, and one step."""
    if "URL" not in LIVE:
        pytest.skip("set HOLON_LIVE_URL to a llama-server, such as http://127.0.0.1:8080/v1, whose model calls tools")
    use(holon, LIVE["URL"], api)
    holon.write("agents/main/agent.toml", 'permissions.tools = ["*File", "ExecCommand"]\nlimits.steps_per_turn = 1')
    holon.spawn("run", 'Call the WriteFile tool with path "word.txt" and content "marzipan".').communicate()
    assert holon.journal("tool_result")[0]["result"]["status"] == "written"
    assert (holon.cwd / "word.txt").read_text().strip() == "marzipan"


def test_a_hosted_model_calls_a_tool(holon):
    if not {"MODEL", "KEY"} <= LIVE.keys():
        pytest.skip("set HOLON_LIVE_MODEL to PROVIDER/MODEL, and HOLON_LIVE_KEY to a key kept for this")
    holon.configure(f'model = "{LIVE["MODEL"]}"\nproviders.{LIVE["MODEL"].partition("/")[0]}.api_key_env = "KEY"')
    (holon.cwd / "word").write_text("marzipan\n")
    assert "marzipan" in holon("run", "Read the file `word`, and tell me what it says.", env={"KEY": LIVE["KEY"]})
