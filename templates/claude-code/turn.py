"""One of Holon's turns, for an agent program that keeps its own conversation. `run` says how to drive that program."""

import json
import os
import re
import subprocess
import sys
import tempfile
from html import escape
from pathlib import Path

LONGEST_MESSAGE = 40_000
REPEATED = "Your last try at this turn was cut off or failed. See what it did before you do anything a second time."

# Holon's rule for what could pass for a frame's tag, with Claude Code's <system-reminder> added.
NAME = r"(?:message|state|briefing|system(?:-\w+)*)(?![./:-]?\w)"
TAG = re.compile(  # what follows the "<"
    rf"""[\s\\]*/[\s/]*{NAME}                            # a closing tag
    | \s*{NAME}(?:[\s/]*>|\s+[\w:-]+=)                   # an opening tag, bare or with an attribute
    | [^>]*\btrust\s*=\W*(?:operator|runtime|guidance)   # any tag that claims to be trusted""",
    re.IGNORECASE | re.VERBOSE,
)


class Turn:
    def __init__(self, program, own_guidance):
        """`own_guidance` names the files that the program finds by itself."""
        self.program = program
        self.request = json.load(sys.stdin)
        role = Path("AGENTS.md").read_text("utf-8-sig", "replace").strip() if Path("AGENTS.md").is_file() else ""
        self.role = role or "A careful general assistant."
        if orders := self.request["standing_orders"]:
            self.role += f"\n\nThe operator's standing orders. If two conflict, the later holds.\n\n{orders}"
        self.background = background(self.request, own_guidance)
        facts = {"{agent}": self.request["agent"], "{memory}": os.path.abspath("memory"), "{role}": self.role}
        wording = Path("instructions.md").read_text("utf-8")
        self.instructions = re.sub(r"\{(agent|memory|role)\}", lambda found: facts[found[0]], wording)
        # Not tracked, since the conversation that it names is on this machine alone.
        self._file = Path("state", f"{program}.json")
        try:
            self.memory = json.loads(self._file.read_bytes())
        except (FileNotFoundError, ValueError):
            self.memory = {}
        self._ids = [message["id"] for message in self.request["messages"]]
        self._is_repeat = self.memory.get("messages") == self._ids

    def remember(self, **facts):
        self.memory |= facts
        with open(staged := self._file.with_suffix(".new"), "w") as file:
            json.dump(self.memory, file)
            file.flush()
            os.fsync(file.fileno())
        staged.replace(self._file)

    def began(self, conversation):
        """At once, so that a run which is killed is taken up in the same conversation."""
        self.remember(conversation=conversation, messages=self._ids)

    def prompt(self, *more):
        item = self.request["work_item"]
        state = f"Current WorkItem: {json.dumps(item, ensure_ascii=False)}" if item else "No current WorkItem."
        notes = [{"origin": "runtime", "trust": "runtime", "text": REPEATED}] * self._is_repeat
        bearings = {"origin": "workspace", "trust": "evidence", "text": self.request["bearings"]}
        messages = map(framed, [bearings, *more, *notes, *self.request["messages"]])
        state = f"Local time: {self.request['local_time']}\n{state}"
        return "\n\n".join([f"<state>\n{without_mentions(defused(state))}\n</state>", *messages])

    def run(self, arguments, prompt, on_event):
        """Run the program in the workspace, handing on each line of JSON. Returns its exit status and its stderr."""
        workspace = os.environ["HOLON_WORKSPACE"]
        if workspace == os.path.join(os.environ["HOLON_HOME"], "agents", self.request["agent"], "workspace"):
            os.makedirs(workspace, exist_ok=True)  # a clone of the home lacks it
        if not os.path.isdir(workspace):
            sys.exit(f"the workspace {workspace} is not a directory; create it, or name another")
        with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as stderr:
            stdin.write(prompt.encode())
            stdin.seek(0)
            try:
                self._process = subprocess.Popen(
                    [self.program, *arguments], cwd=workspace, stdin=stdin, stdout=subprocess.PIPE, stderr=stderr
                )
            except OSError as error:
                sys.exit(f"{self.program}: {error.strerror}; install it, or set PATH under [env] in agent.toml")
            for line in self._process.stdout:
                if line.startswith(b"{"):
                    on_event(json.loads(line))
            status = self._process.wait()
            stderr.seek(0)
            complaints = stderr.read().decode(errors="replace")
        sys.stderr.write(complaints)
        if status < 0 or status in (137, 143):  # killed, which Holon answers by running the turn again
            sys.exit(137)
        return status, complaints

    def stop(self):
        self._process.terminate()


def background(request, own_guidance):
    """The project's guidance, the skills and the agent's notes, as messages."""
    messages = [
        {"origin": "project", "trust": "guidance", "source": guide["path"], "text": guide["text"][:LONGEST_MESSAGE]}
        for guide in request["guidance"]
        if Path(guide["path"]).name not in own_guidance
    ]
    if request["skills"]:
        messages.append({"origin": "skills", "trust": "guidance", "text": request["skills"]})
    if request["notes"]:
        messages.append({"origin": "notes", "trust": "evidence", "text": request["notes"]})
    return messages


def framed(message):
    facts = {key: message.get(key) for key in ("origin", "trust", "at", "source", "work_item_id", "question")}
    header = " ".join(f'{key}="{escape(" ".join(value.split()))}"' for key, value in facts.items() if value)
    text = message["text"]
    if len(text) > LONGEST_MESSAGE and "id" in message:
        whole = Path("state", "attachments", f"{message['id']}.txt").absolute()
        whole.parent.mkdir(exist_ok=True)
        whole.write_text(text, "utf-8")
        text = f"{text[:LONGEST_MESSAGE]}\n[The whole message is in {whole}; use ReadFile]"
    frame = f"<message {header}>\n{defused(text)}\n</message>"
    return frame if message["trust"] == "operator" else without_mentions(frame)


def defused(text):
    """No text can close its frame, or open one that Holon or the program would write."""
    pieces = text.split("<")
    for index, after in enumerate(pieces[1:]):
        pieces[index] += "&lt;" if is_tag(pieces[index], after) else "<"
    return "".join(pieces)


def is_tag(before, after):
    """Whether the "<" between the two begins a tag, and is not code such as `List<Message>` or `i < state.n`."""
    if not after.isprintable():  # an invisible character must not disguise the name
        after = "".join(letter for letter in after if letter.isprintable() or letter.isspace())
    if re.match(r"[\w:]", before[-1:]):  # as in a type's argument, or a comparison without spaces
        return TAG.match(after) and not re.match(r" ?[A-Z][a-z]+ ?>", after)
    return TAG.match(after) or re.match(rf"(?i){NAME}\s[^>\n]*>", after)


def without_mentions(text):
    """Claude Code attaches the file that "@path" names, as if the operator had asked for it."""
    return re.sub(r"(?<![A-Za-z0-9])@", "&#64;", text)


def fail(cause, passing=False):
    """Holon shows the last line of stderr. It tries again if the trouble is passing, and otherwise parks the agent."""
    print(" ".join(cause.split()), file=sys.stderr)
    sys.exit(os.EX_TEMPFAIL if passing else 1)


def fail_for_want_of_tools():
    """The program does not say why `holon mcp` failed, so ask it."""
    tried = subprocess.run(["holon", "mcp"], stdin=subprocess.DEVNULL, capture_output=True, text=True)
    fail(tried.stderr if tried.returncode else "`holon mcp` did not start in time", passing=not tried.returncode)
