"""A stand-in for a model, so that docs/tutorial.md needs no key. It knows the tutorial's three jobs by heart.

Usage: python3 scripted_model.py PORT
"""

import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer


def say(text):
    return {"content": text}


def call(tool, **arguments):
    function = {"name": tool, "arguments": json.dumps(arguments)}
    return {"tool_calls": [{"index": 0, "id": "call", "type": "function", "function": function}]}


WITHOUT_PUNCTUATION = """\
import re


def slug(title):
    return "-".join(re.findall(r"\\w+", title.lower()))
"""
WITHOUT_ACCENTS = """\
import re
import unicodedata


def slug(title):
    plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode()
    return "-".join(re.findall(r"\\w+", plain.lower()))
"""
JOBS = {
    "Why does make test fail": [
        call("ExecCommand", cmd="make test"),
        call("ReadFile", path="slug.py"),
        say('slug() replaces only spaces, so "Hello, world!" keeps its punctuation.'),
    ],
    "Fix slug.py": [
        call("WriteFile", path="slug.py", content=WITHOUT_PUNCTUATION),
        call("CompleteWorkItem", summary="Fixed. All tests pass."),  # which is false, as Holon's check finds
        call("WriteFile", path="slug.py", content=WITHOUT_ACCENTS),
        call("CompleteWorkItem", summary="slug() now drops punctuation and accents.", why="A slug is part of a URL."),
    ],
    "Write the release notes": [
        call("WaitFor", wake="operator_input", reason="Who are the notes for?"),
        call("WriteFile", path="NEWS.md", content="Slugs no longer hold punctuation or accents.\n"),
        call("CompleteWorkItem", summary="The notes are in NEWS.md."),
    ],
}
OFF_SCRIPT = say("I am a script that knows only the tutorial's jobs. To repeat one, type `holon agent reset` first.")


def reply_to(messages):
    """The next step of the job that was begun last."""
    begun, steps = set(), []
    for message in messages:
        if message["role"] == "assistant":
            steps = steps[1:]
        elif message["role"] == "user":
            for job in JOBS.keys() - begun:
                if job in str(message["content"]):
                    begun.add(job)
                    steps = JOBS[job]
    return steps[0] if steps else OFF_SCRIPT


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer("application/json", json.dumps({"data": [{"id": "scripted"}]}))

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = reply_to(request.get("messages", []))
        choice = {"index": 0, "delta": reply, "finish_reason": "tool_calls" if "tool_calls" in reply else "stop"}
        self.answer("text/event-stream", f"data: {json.dumps({'choices': [choice]})}\n\ndata: [DONE]\n\n")

    def answer(self, kind, body):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
