"""The TUI in a real tmux."""

import os
import shutil
import signal
import subprocess
import tempfile

import pytest
from support.model import Gate, say
from support.services import require
from support.shell import until


class Tmux:
    def __init__(self, holon, folder):
        self.holon, self.socket = holon, f"{folder}/socket"

    def __call__(self, *arguments):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", self.socket, *arguments]
        return subprocess.run(command, env=self.holon.env, capture_output=True, text=True, check=True).stdout

    def keys(self, *keys):
        self("send-keys", *keys)

    def sees(self, *texts):
        until(lambda: all(text in self("capture-pane", "-p") for text in texts), texts)

    def loses(self, text):
        until(lambda: text not in self("capture-pane", "-p"), f"{text!r} to go")


@pytest.fixture
def tmux(holon):
    require(shutil.which("tmux", path=holon.env["PATH"]), "tmux")
    with tempfile.TemporaryDirectory(prefix="holon-", dir="/tmp") as folder:  # short, for the socket
        tmux = Tmux(holon, folder)
        tmux("new-session", "-d", "-x", "80", "-y", "24", "-c", holon.cwd, "exec sh")
        yield tmux
        tmux("kill-server")


def test_the_agent_goes_on_after_ctrl_c(holon, model, tmux):
    model.script(gate := Gate(say("Done in your absence")))
    tmux.keys("holon tui; echo left with $?", "Enter")
    tmux.sees("Nothing is running")
    tmux.keys("C-s", "One", "C-j")
    tmux("set-buffer", "Two\nThree")
    tmux("paste-buffer", "-p")
    tmux.sees("Three")
    tmux.keys("Enter")
    until(gate.reached.is_set)
    tmux.sees("working", "▌ you ")  # the bar tells the message from the welcome
    tmux.keys("C-c")
    tmux.sees("left with 0")
    gate.opened.set()
    holon.rest()
    tmux.keys("sh -c 'echo $$ > pid; exec holon tui'; echo ended with $?", "Enter")
    tmux.sees("while you were away", "Done in your absence")
    assert holon.messages("operator") == ["One\nTwo\nThree"]
    os.kill(int((holon.cwd / "pid").read_text()), signal.SIGTERM)
    tmux.sees("left with 0", "ended with 143")  # the shell's screen is back


def test_escape_sequences_never_reach_the_terminal(holon, tmux):
    sequence = r"\033]2;retitled\007\033[8m"
    holon.use_script(f"printf 'from {sequence}the engine'")
    holon.tool("ExecCommand", cmd=f"printf 'from {sequence}a %s' task")
    holon("prompt", "--wait", "--external", "from \x1b]2;retitled\x07a stranger")
    tmux.keys("holon tui", "Enter")
    tmux.sees("from the engine")
    tmux.keys("C-f")
    tmux.sees("from a stranger")
    tmux.keys("F4")
    tmux.sees("from a task")
    assert "retitled" not in tmux("display-message", "-p", "#{pane_title}")


def test_an_item_is_edited_until_it_is_valid(holon, tmux):
    name = holon("work-item", "create", "Paint it red")
    editor = holon.cwd / "editor"
    editor.write_text('echo "Your edit?"; read script; sed -i "$script" "$1"')
    tmux.keys(f"EDITOR='sh {editor}' holon tui", "Enter")
    tmux.sees("Paint it red")
    tmux.keys("C-o")
    tmux.sees("Your edit?")
    tmux.keys('s/red"/blue/', "Enter")
    tmux.sees("Edit it again?")
    tmux.keys("y")
    until(lambda: tmux("capture-pane", "-p").count("Your edit?") == 2)
    tmux.keys('s/blue/blue"/', "Enter")
    tmux.sees("Saved")
    assert holon.item(name)["objective"] == "Paint it blue"


def test_keys_that_come_in_a_burst_all_count(holon, tmux):
    holon.use_script("seq -f 'line %g.' 100")
    holon("prompt", "--wait", "Count")
    tmux.keys("holon tui", "Enter")
    tmux.sees("line 100.", "Nothing is running")
    tmux.keys(*["PageUp"] * 8)
    tmux.sees("line 1.")
    tmux.keys(*["PageDown"] * 8)
    tmux.sees("line 100.")
    holon("prompt", "Back at the end, it follows again")
    tmux.sees("it follows again")
    tmux.keys("Once more", "Enter", "Up", "Up", "!", "Enter")
    until(lambda: holon.messages("operator")[-2:] == ["Once more", "Back at the end, it follows again!"])
