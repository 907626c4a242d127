"""A stand-in for GitHub Enterprise Server on a loopback port, with one repository, which real git serves."""

import json
import re
import subprocess
import threading
from base64 import b64encode
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

TOKEN = "made-up-token-0123456789"
LABELLED_AT = "2027-03-04T09:00:00Z"
PERMISSIONS = {"maintainer": "admin", "bot": "write", "outsider": "read"}


class GitHub:
    def __init__(self, holon):
        self._env, self._root = holon.env, holon.cwd.parent / "forge"
        self._bare = self._root / "team" / "project.git"
        holon.sh(
            f"git init -q; echo broken > state; git add .; git commit -qm first; git clone -q --bare . {self._bare}"
        )
        self.issues, self.events, self.edited_at, self.pulls = {}, {}, {}, []
        self.comments, self.reviews, self.line_comments, self.statuses, self.runs = {}, [], [], {}, {}
        self.log = ""
        self.refusal = None  # the status and headers of every answer
        self.loses_answer_to = ""  # a method; the request has its effect all the same
        self.doubts = []  # what `mergeable` says in the next answers, while GitHub works it out
        self.merge_refusals = []  # the messages with which the next merges are refused
        self.served = []  # each API request's method, path and status
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.forge = self
        self.site = f"http://127.0.0.1:{self._server.server_port}"
        self.url = f"{self.site}/team/project"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def git(self, *arguments):
        return subprocess.check_output(["git", "-C", self._bare, *arguments], env=self._env, text=True).strip()

    def add_issue(self, labelled_by="maintainer", **fields):
        number = len(self.issues) + 1
        label = {"name": "solver"}
        text = {"title": "It is broken", "body": None, "html_url": f"{self.url}/issues/{number}"}
        self.issues[number] = {
            "number": number,
            "state": "open",
            "labels": [label],
            **_by("outsider"),
            **text,
            **fields,
        }
        actor = {"login": labelled_by}
        self.events[number] = [{"event": "labeled", "actor": actor, "label": label, "created_at": LABELLED_AT}]
        return number

    @property
    def head(self):
        return self.git("rev-parse", self.pulls[0]["head"]["ref"])

    def review(self, user, state, body=""):
        review = {"id": len(self.reviews) + 1, "state": state, "body": body, "commit_id": self.head}
        self.reviews.append(review | _by(user))

    def comment(self, number, user, body):
        comments = self.comments.setdefault(number, [])
        comments.append({"id": len(comments) + 1, "body": body, **_by(user)})

    def check_run(self, conclusion):
        run = {"id": len(self.runs) * 10 + len(conclusion or ""), "name": "tests", "conclusion": conclusion}
        details = {"output": {"title": None, "summary": None}, "html_url": None, "app": {"slug": "github-actions"}}
        self.runs[self.head] = [run | details | {"status": "completed" if conclusion else "queued"}]

    def answer(self, method, path, query, body):
        if path == "/api/graphql":
            edited_at = self.edited_at.get(body["variables"]["number"])
            return 200, {"data": {"repository": {"issue": {"lastEditedAt": edited_at}}}}
        size = min(int(query.get("per_page", 30)), 100)
        start = (int(query.get("page", 1)) - 1) * size
        page = slice(start, start + size)
        match [method, *path.removeprefix("/api/v3/repos/team/project").split("/")[1:]]:
            case ["GET"]:
                return 200, {"default_branch": "main"}
            case ["GET", "issues"]:
                return 200, [issue for issue in reversed(self.issues.values()) if issue["state"] == "open"][page]
            case ["GET", "issues", number]:
                return 200, self.issues[int(number)]
            case ["GET", "issues", number, "events"]:
                return 200, self.events[int(number)][page]
            case ["GET", "issues", number, "comments"]:
                return 200, self.comments.get(int(number), [])[page]
            case ["POST", "issues", number, "comments"]:
                return 201, self.comment(int(number), "bot", body["body"])
            case ["GET", "collaborators", user, "permission"] if user in PERMISSIONS:
                return 200, {"permission": PERMISSIONS[user]}
            case ["GET", "pulls"]:
                return 200, [pull for pull in self.pulls if f"team:{pull['head']['ref']}" == query["head"]]
            case ["POST", "pulls"]:  # unlike GitHub, it would take a duplicate
                pull = {"number": 1000, "html_url": f"{self.url}/pull/1000", "state": "open", "merged": False}
                ends = {"head": {"ref": body["head"]}, "base": {"ref": body["base"]}}
                self.pulls.append(body | pull | ends)
                return 201, self.pulls[-1]
            case ["GET", "pulls", "1000"]:
                self.pulls[0]["head"]["sha"] = self.head
                return 200, self.pulls[0] | {"mergeable": self.doubts.pop(0) if self.doubts else True}
            case ["GET", "pulls", "1000", "reviews"]:
                return 200, self.reviews[page]
            case ["GET", "pulls", "1000", "comments"]:
                return 200, self.line_comments[page]
            case ["PUT", "pulls", "1000", "merge"] if self.merge_refusals:
                return 405, {"message": self.merge_refusals.pop(0)}
            case ["PUT", "pulls", "1000", "merge"]:
                assert body == {"sha": self.head, "merge_method": "squash"}
                self.git("update-ref", "refs/heads/main", self.head)
                self.pulls[0] |= {"merged": True, "state": "closed"}
                self.issues[1]["state"] = "closed"
                return 200, {"merged": True}
            case ["GET", "commits", commit, "status"]:
                return 200, {"statuses": self.statuses.get(commit, [])[page]}
            case ["GET", "commits", commit, "check-runs"]:
                return 200, {"check_runs": self.runs.get(commit, [])[page]}
            case ["GET", "actions", "jobs", _, "logs"]:
                return 302, None
        return 404, {"message": "Not Found"}

    def serve_git(self, method, address, headers, body):
        cgi = {
            "GIT_PROJECT_ROOT": str(self._root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "bot",
            "REQUEST_METHOD": method,
            "PATH_INFO": address.path,
            "QUERY_STRING": address.query,
            "CONTENT_TYPE": headers.get("Content-Type", ""),
        }
        printed = subprocess.check_output(["git", "http-backend"], input=body, env=self._env | cgi)
        head, _, content = printed.partition(b"\r\n\r\n")
        return 200, dict(re.findall(r"(.+?): (.*?)(?:\r\n|$)", head.decode())), content


def _by(user):
    return {"user": {"login": user}}


class _Handler(BaseHTTPRequestHandler):
    def serve(self):
        status, headers, content = self._answer(self.rfile.read(int(self.headers.get("Content-Length", 0))))
        if self.path.startswith("/api/"):
            self.server.forge.served.append((self.command, self.path, status))
            if self.server.forge.loses_answer_to == self.command:
                return
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(content)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = serve

    def _answer(self, body):
        forge, address, given = self.server.forge, urlsplit(self.path), self.headers["Authorization"]
        if forge.refusal:
            return *forge.refusal, b""
        if address.path == "/signed-log":
            return (400, {}, b"") if given else (200, {}, forge.log.encode())
        if given not in (f"token {TOKEN}", "Basic " + b64encode(f"x-access-token:{TOKEN}".encode()).decode()):
            return 401, {}, b'{"message": "Bad credentials"}'
        if not address.path.startswith("/api/"):
            return forge.serve_git(self.command, address, self.headers, body)
        status, value = forge.answer(
            self.command, address.path, dict(parse_qsl(address.query)), json.loads(body or "0")
        )
        if status == 302:
            return status, {"Location": f"{forge.site}/signed-log"}, b""
        content = json.dumps(value).encode()
        etag = f'"{sha256(content).hexdigest()}"'
        return (304, {}, b"") if self.headers["If-None-Match"] == etag else (status, {"ETag": etag}, content)

    def log_message(self, *_):
        pass
