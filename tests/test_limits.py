"""Input at and over its limits, under caps on memory and CPU time, which a cost that grows too fast will hit."""

import json
import re
import resource
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
import test_callbacks
from support.http import send
from support.model import Raw, call, say
from support.shell import HOLON, until
from test_callbacks import raw_request

from holon.system.locks import holder

url = test_callbacks.url

CAPS = {resource.RLIMIT_AS: 400 * 2**20, resource.RLIMIT_CPU: 10}
FULL = 250_000  # characters, which nearly fill a document


def capped(holon, *arguments, status=0, stdin=subprocess.DEVNULL):
    """Gives all that the command prints. What it starts has the same caps."""

    def cap():
        for kind, limit in CAPS.items():
            resource.setrlimit(kind, (limit, limit))

    options = {"cwd": holon.cwd, "env": holon.env, "stdin": stdin, "preexec_fn": cap}
    done = subprocess.run([HOLON, *arguments], capture_output=True, text=True, **options)
    assert (done.returncode, "Traceback" in done.stderr) == (status, False), done.stderr[-2000:]
    return done.stdout + done.stderr


def test_a_costly_file_is_refused_quickly_and_stays_out_of_the_journal(holon):
    repeated = f"objective: &a {'x' * 30_000}\n"
    files = {
        "values.yaml": (repeated + f"todo_list: [{'*a,' * 3000}]", "aliases expand to over 256 KiB"),
        "keys.yaml": (repeated + f"mine: [{'{*a : 1},' * 3000}]", "aliases expand to over 256 KiB"),
        "nested.yaml": ("a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)), "20,000"),
        "circle.yaml": ("objective: &a [*a]", "nested over 20 deep"),
        "spaces.toml": (" " * FULL + "oops", "not valid TOML"),
        "spaces-after.toml": ("objective =" + " " * FULL + "oops", "not valid TOML"),
        "dots.toml": ("a." * (FULL // 2) + "a = 1", "nested over 20 deep"),
        "quoted-dots.toml": ("x = { " + '"$".' * (FULL // 4) + "a = 1 }", "nested over 20 deep"),
        "instant.toml": (f'objective = "O"\nwait = {{ wake = "external", recheck_at = "1{" " * FULL}x" }}', "like"),
        "slips.toml": ('objective = "O"\n' + "".join(f"objective{n} = 1\n" for n in range(12_000)), "did you mean"),
        "large.toml": ("#" * 2**20, "over the limit of 256 KiB"),
    }
    for name, (text, _) in files.items():
        holon.write(f"agents/main/work-items/{name}", text)
    holon.write("agents/main/work-items/prose.toml", f'objective = "{"a." * 500}"  # {"b." * 500}')
    holon.write("agents/main/work-items/shared.yaml", "objective: &a Fix it\ndone_when: *a")
    holon.write("agents/other/agent.toml", "".join(f"key{n} = 1\n" for n in range(18_000)))
    holon.write("secrets.env", "KEY=" + " " * FULL + "'").chmod(0o600)
    holon("agent", "stop")

    problems = capped(holon, "check", status=1)
    for name, (_, cause) in files.items():
        assert re.search(rf"/{name}:\d+: .*{cause}", problems), name
    assert (problems.count("other/agent.toml"), "secrets.env:1:" in problems) == (50, True)
    assert "prose.toml" not in problems and "shared.yaml" not in problems
    assert max(map(len, problems.splitlines())) < 1200
    capped(holon, "wake", "main")
    assert len(json.dumps(holon.journal())) < 50_000


@pytest.mark.parametrize("command", ["prompt -", "prompt Hi --file -", "init --model openai --key-stdin"])
def test_endless_stdin_is_refused(holon, command):
    with open("/dev/zero") as endless:
        assert re.search(r"over \d+ MiB", capped(holon, *command.split(), stdin=endless, status=2))


def test_a_skill_with_a_huge_file_is_refused_unread(holon):
    (skill := holon.cwd / "big").mkdir()
    (skill / "SKILL.md").write_text("---\nname: big\ndescription: It is big.\n---\n")
    with open(skill / "weights", "wb") as sparse:
        sparse.truncate(2**32)
        assert "'weights' in the source is over 32 MiB" in capped(holon, "skill", "install", "./big", status=1)
        assert not list(holon.home.rglob("SKILL.md"))
        sparse.truncate(2**20)
    holon("skill", "install", "./big")


def test_an_engine_that_prints_without_end_is_ended(holon):
    holon.use_script("exec yes")
    assert "printed over 64 MiB" in capped(holon, "run", "Go", status=1)
    holon("tick")
    assert (len(holon.turns()), list(holon.agent().glob("state/tasks/*/stdout"))) == (1, [])


def test_long_replies_and_commands_cost_in_proportion(holon, model):
    def token(text, finish=None):
        return {"choices": [{"delta": {"content": text}, "finish_reason": finish}]}

    holon.write("agents/main/agent.toml", '[permissions]\ndeny = ["rm *"]')
    (holon.cwd / "schema.json").write_text('{"type": "object"}')
    model.script(
        call("ExecCommand", cmd=f"echo '{'x' * 1_000_000}'; rm y") + call("ExecCommand", cmd="#" * 2**21),
        say("```json\n" * 100_000),
        Raw([token("<think>"), *[token("<a> " * 100)] * 10_000, token("</think>{}", "stop")]),
    )
    holon.use_model(model, provider="context_tokens = 10_000_000")
    assert "{}" in capped(holon, "run", "--schema", "schema.json", "Go")
    denied, too_long = model.requests[1].results
    assert "deny pattern" in denied["error"] and "write it to a file" in too_long["error"]


def resident_bytes(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) * 1024


def test_stalled_uploads_take_bounded_memory_and_hold_up_no_small_one(holon, url):
    assert send(url, "first").status == 202
    with raw_request(url, "Endless: " + "x" * 17_000) as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 400")
    server = holder(holon.home / "run/server.lock")
    resource.prlimit(server, resource.RLIMIT_DATA, (CAPS[resource.RLIMIT_AS],) * 2)
    before, body = resident_bytes(server), memoryview(b"x" * 24 * 2**20)
    uploads = {raw_request(url, f"Content-Length: {len(body) + 1}\r\n\r\n"): 0 for _ in range(40)}

    def push():
        """Gives those that lack only their last byte."""
        for connection, sent in uploads.items():
            connection.setblocking(False)
            with suppress(BlockingIOError):
                uploads[connection] = sent + connection.send(body[sent:])
        return [connection for connection, sent in uploads.items() if sent == len(body)]

    until(lambda: len(push()) >= 4, "four uploads to stall")
    assert [send(url, "small").status for _ in range(3) if push()] == [202] * 3
    stalled = push()
    assert len(stalled) == 4
    assert resident_bytes(server) - before < 160 * 2**20

    del uploads[stalled[0]]
    stalled[0].close()
    [next_in_line] = until(lambda: set(push()) - set(stalled), "a waiting upload to get its turn")
    next_in_line.settimeout(socket.getdefaulttimeout())
    next_in_line.sendall(b"x")
    assert next_in_line.recv(100).startswith(b"HTTP/1.1 202")
    for connection in uploads:
        connection.close()
    assert send(url, bytes(body[: 2**20])).status == 202
