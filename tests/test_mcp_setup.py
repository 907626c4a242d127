"""Setting up an MCP server: the spellings that READMEs give, and how a mistake reaches the operator."""

import json
import shlex
import socket

from support.model import call
from support.shell import until
from test_mcp_client import configure, noted, results
from test_mcp_results import ECHO, use_echo


def findings(holon):
    """By server, the level and text of each."""
    found = {}
    for finding in holon.json("doctor", status=None):
        if finding["text"].startswith("MCP server "):
            name, _, text = finding["text"].removeprefix("MCP server ").partition(" ")
            found[name] = f"{found.get(name, '')}{finding['level']}: {text}\n"
    return found


def test_the_spellings_of_a_command(holon):
    program = holon.write("agents/main/my tools/run & go", f'#!/bin/sh\nexec {shlex.join(ECHO)} "$@"\n')
    program.chmod(0o755)
    line = shlex.join(ECHO)
    spellings = {
        "args": ({"type": "stdio", "command": ECHO[0], "args": [*ECHO[1:], "a b", 80]}, ["a b", "80"]),
        "line": ({"command": f"{line} 'a; b' ~/c"}, ["a; b", f"{holon.env['HOME']}/c"]),
        "both": ({"command": line, "args": ["${KEPT}"]}, ["${KEPT}"]),
        "released": ({"command": str(program)}, []),
        "relative": ({"command": ["../my tools/run & go", "~"]}, ["~"]),
    }
    tables = ""
    for name, (table, _) in spellings.items():
        (holon.agent() / name).mkdir()
        tables += f'[mcp.{name}]\ncwd = "{name}"\n' + "".join(f"{key} = {json.dumps(table[key])}\n" for key in table)
    configure(holon, tables)
    assert findings(holon) == dict.fromkeys(spellings, "ok: speaks 2025-06-18, and gives the agent 1 of its 1 tools\n")
    for name, (_, arguments) in spellings.items():
        assert json.loads((holon.agent() / name / "argv.json").read_text()) == arguments
    assert not list(holon.agent().glob("state/cache/mcp-*")) and not holon.journal()


def test_a_childs_relative_command_is_its_parents(holon, model):
    holon.write("agents/main/serve", f"#!/bin/sh\nexec {shlex.join(ECHO)}\n").chmod(0o755)
    configure(holon, '[mcp.e]\ncommand = "./serve"')
    holon.write("agents/kid/agent.toml", 'parent = "main"\n')
    assert "e__echo" in holon("debug", "prompt", "--agent", "kid")


def test_doctor_tries_each_server(holon, model):
    echo = f"command = {json.dumps(ECHO)}"
    refusal = {"error": {"code": -32022, "message": "Unsupported", "data": {"supported": ["2031-01-01"]}}}
    holon.write("agents/main/future/server.json", json.dumps({"answers": {"initialize": refusal}}))
    holon.write("agents/main/dying/broken", "")
    holon.write("secrets.env", "ECHO_TOKEN=open-sesame\n")
    holon.env["SHELL_TOKEN"] = "barley-corn"
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f'url = "http://127.0.0.1:{closed.getsockname()[1]}/mcp"'
        cases = {
            "misspelt": ('command = "npxx -y thing"', "problem: could not start (npxx: No such file"),
            "piped": ('command = "cat | cat"', "problem: could not start, as its command needs a shell; write"),
            "lost": (f'{echo}\ncwd = "nowhere"', "problem: could not start, as its cwd, ~/.holon/agents/main/nowhere"),
            "dying": (f'{echo}\ncwd = "dying"\npass_env = ["ECHO_TOKEN", "NO_KEY"]', "*** is no good); its pass_env"),
            "future": (f'{echo}\ncwd = "future"', 'problem: answered with an error: Unsupported {"supported": ["2031'),
            "away": (url, "problem: cannot be reached"),
            "keyless": (f'{url}\nheaders = {{ X-Key = "${{NO_KEY}}" }}', "problem: has no secret; set the variable"),
            "unset": (f'{echo}\npass_env = ["NO_KEY"]', "problem: starts without NO_KEY; set that in"),
            "optional": (f'{echo}\npass_env = ["NO_MODE", "AWS_*"]', "warning: starts without NO_MODE"),
            "shell": (f'{echo}\npass_env = ["SHELL_TOKEN"]', "warning: gets SHELL_TOKEN only from this shell's"),
            "unfilled": (f'{echo}\nenv = {{ A = "${{A}}" }}', "warning: gets env.A as it is written"),
            "exposed": (f'{echo}\nenv = {{ API_KEY = "open-sesame" }}', "warning: seems to have a secret in env."),
            "narrow": (f'{echo}\ntools = ["ecko"]', "warning: has no tool like 'ecko'; did you mean 'echo'?"),
        }
        configure(holon, "".join(f"[mcp.{name}]\n{table}\n" for name, (table, _) in cases.items()))
        found = findings(holon)
    for name, (_, wanted) in cases.items():
        assert wanted in found[name]
    assert "open-sesame" not in str(found) and "barley" not in str(found)


def test_a_failure_in_a_wake_is_a_problem_until_the_server_works_again_or_is_removed(holon, model):
    use_echo(holon, 'pass_env = ["ECHO_TOKEN"]')
    holon.write("secrets.env", "ECHO_TOKEN=open-sesame\n")
    results(holon, model, call("e__echo"))
    assert "MCP" not in holon("status")

    (holon.cwd / "broken").touch()
    results(holon, model, call("e__echo"), call("ListTimers"))
    results(holon, model, call("ListTimers"), call("ListTimers"))
    assert "main: MCP server e exited with status 1" in holon("status")
    assert len(holon.journal("server_failed")) == 1 and "open-sesame" not in str(holon.journal())
    journal = holon.journal()
    holon("tick")
    holon("wake", "main")
    assert (holon.journal(), len(noted(holon, "starts"))) == (journal, 3)

    (holon.cwd / "broken").unlink()
    assert "problem" not in findings(holon)["e"]
    results(holon, model, call("ListTimers"))
    assert "MCP" not in holon("status")

    configure(holon, '[mcp.e]\ncommand = "npxx"')
    holon.start_daemon()
    results(holon, model, call("ListTimers"))
    assert "MCP server e could not start (npxx: No such file" in holon("status")
    configure(holon, "")
    assert "MCP" not in holon("status")
    until(lambda: "problems" not in holon.journal("problems")[-1], "the problem to be struck off")
    assert len(holon.journal("turn_started")) == 5
