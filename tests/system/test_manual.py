"""The parts of the manual that need curl, jq or mandoc."""

import json
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import yaml
from support.http import send
from support.services import require
from support.shell import until
from test_manual import ROOT, example


def test_the_callback_recipes_run(holon):
    require(shutil.which("curl"), "curl")
    holon.start_daemon()
    holon("agent", "stop")
    holon.write("secrets.env", "GITHUB_WEBHOOK_SECRET=shared\n")
    holon.sh(example("callbacks.md", "holon callback create"))
    step = yaml.safe_load(example("callbacks.md", "- name: Tell"))[0]["run"]
    (holon.cwd / "post-commit").write_text(example("callbacks.md", "#!/bin/sh"))
    holon.sh(
        example("callbacks.md", "url=")
        + f"URL=$url STATUS=success; {step}\n"
        + 'git init -q; git config holon.callback "$url"; install post-commit .git/hooks\n'
        + 'git commit -q --allow-empty -m "First light"\n'
        + example("callbacks.md", "curl -fsS --unix")
        .replace("7878", str(holon.port))
        .replace("~/.holon/run/", "")
        .replace("curl", "cd ~/.holon/run; curl")
    )
    for text, expected in zip(
        holon.messages("callback"), ["Build 42 passed", "status: success", "First light"], strict=True
    ):
        assert expected in text
    assert holon.messages("operator") == ["How is it going?"]


def test_each_leg_of_a_matrix_reaches_the_agent(holon):
    require(shutil.which("curl"), "curl")
    holon.start_daemon()
    holon("agent", "stop")
    step = yaml.safe_load(example("callbacks.md", "- name: Tell"))[0]["run"]
    shared = f"URL={holon('callback', 'create')} GITHUB_RUN_ID=7 GITHUB_RUN_ATTEMPT=1 GITHUB_JOB=test"
    for status, system in (("success", "linux"), ("failure", "mac")):
        holon.sh(f"""{shared} STATUS={status} MATRIX='{{\n  "os": "{system}"\n}}'; {step}""")
    passed, failed = holon.messages("callback")
    assert "status: success" in passed and "status: failure" in failed and '"os": "mac"' in failed


def test_the_examples_of_filters_run(holon):
    require(shutil.which("jq"), "jq")
    holon.use_script("")
    holon.write("secrets.env", "SLACK_SIGNING_SECRET=shared\n")
    holon.start_daemon()
    holon.sh(example("callbacks.md", "slack="))
    url = holon.sh(example("callbacks.md", "merged=") + "echo $merged")
    for merged in (False, True):
        send(url, {"action": "closed", "pull_request": {"merged": merged}}, {"X-GitHub-Event": "pull_request"})
    [message] = until(lambda: holon.messages("callback"))
    assert '"merged": true' in message and "Its check printed" in message


def test_the_man_pages_are_clean():
    require(shutil.which("mandoc"), "mandoc")
    done = subprocess.run(
        ["mandoc", "-Tlint", "-Wwarning", *sorted((ROOT / "man").iterdir())], capture_output=True, text=True
    )
    assert (done.returncode, done.stdout + done.stderr) == (0, "")


def test_the_example_hooks_pass_the_text_on_as_it_is(holon, tmp_path):
    """The two programs that would leave this machine are stand-ins, which record what they are given."""
    require(shutil.which("jq"), "jq")
    for event, program in (("question", "notify-send"), ("brief", "mail")):
        holon.write(f"hooks/on-{event}", example("notices.md", f"#!/bin/sh\n# hooks/on-{event}")).chmod(0o755)
        holon.write(
            f"../bin/{program}", '#!/bin/sh\n{ printf %s "$*"; cat; } > "$0.new"; mv "$0.new" "$0.got"\n'
        ).chmod(0o755)
    text = "-x $(date) \\n"
    holon.tool("WaitFor", wake="operator_input", reason=text)
    holon.tool("CompleteWorkItem", summary=text)
    got = until(
        lambda: len(paths := sorted((tmp_path / "bin").glob("*.got"))) == 2 and [path.read_text() for path in paths]
    )
    assert [text in one for one in got] == [True, True]


def test_the_apprise_recipe_delivers_after_an_outage(holon, tmp_path):
    require(shutil.which("jq"), "jq")
    (tmp_path / "bin/apprise").symlink_to(Path(sys.executable).with_name("apprise"))
    holon.write("hooks/on-failure", example("notices.md", "#!/bin/sh\n# hooks/on-failure")).chmod(0o755)
    bodies = []

    class Service(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(503 if len(bodies) == 1 else 200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Service) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        holon.write("../.config/apprise", f"json://127.0.0.1:{server.server_port}/\n")
        holon.start_daemon()
        holon("prompt", "There is no model")
        until(lambda: any("failure" not in entry for entry in holon.journal("hook_ended")))
        server.shutdown()
    assert [(body["title"], "no model is set up" in body["message"]) for body in bodies] == [
        ("main: failure", True)
    ] * 2
