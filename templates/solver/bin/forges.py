"""GitHub's API and Gitea's, which Forgejo shares, behind one interface."""

from __future__ import annotations

import hashlib
import http.client
import itertools
import json
import os
import time
import urllib.error
import urllib.request
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from email.message import Message
from pathlib import Path
from typing import Any, Literal, NamedTuple
from urllib.parse import quote, urlencode, urlsplit

Json = dict[str, Any]
Result = Literal["pending", "passed", "failed"]

TIMEOUT_SECONDS = 30
PAGE_SIZE = 100
LOG_LINES = 60


class Trouble(Exception):
    """Something that trying again will not mend."""


class Unavailable(Trouble):
    """The forge is down, or wants a pause."""


class Refused(Trouble):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Labelling(NamedTuple):
    by: str
    at: float


class Check(NamedTuple):
    id: str  # a new run has a new one
    name: str
    result: Result
    detail: str
    job: int = 0  # of GitHub Actions, which has a log


def write(path: Path, text: str) -> None:
    """Whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.holon-new")
    with open(draft, "w", encoding="utf-8", errors="replace") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8")
    except FileNotFoundError:
        return ""


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def seconds(timestamp: str) -> float:
    return datetime.fromisoformat(timestamp.replace("Z", "+00:00")).timestamp()


def login(user: Json | None) -> str:
    """A deleted account has none."""
    return str(user["login"]) if user else ""


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """urllib would take the token along to wherever a redirect leads."""

    def redirect_request(self, *arguments: Any) -> None:
        return None


class Forge(ABC):
    def __init__(self, url: str, token: str, cache: Path, writers: list[str]) -> None:
        self.url, self.token, self.cache = url, token, cache
        self.site, self.owner, self.name = url.rsplit("/", 2)
        self._only_writers = [name.lower() for name in writers]
        self._may_write = {"": False}

    @property
    @abstractmethod
    def api(self) -> str: ...

    @abstractmethod
    def pages(self, path: str, key: str = "", **query: str) -> Iterator[Json]:
        """Every entry of a list, which `key` names if each page is an object."""

    @abstractmethod
    def labellings(self, number: int, label: str) -> list[Labelling]: ...

    @abstractmethod
    def may_have_changed(self, issue: Json, since: float) -> bool:
        """Whether its title or its text may be newer than that."""

    @abstractmethod
    def find_pull(self, branch: str, base: str) -> Json | None:
        """In any state."""

    @abstractmethod
    def line_comments(self, number: int, reviews: list[Json]) -> Iterator[Json]: ...

    @abstractmethod
    def merge(self, number: int, commit: str, method: str) -> None:
        """The forge itself refuses if the pull request has moved on from that commit."""

    def may_write(self, name: str) -> bool:
        if self._only_writers:
            return name.lower() in self._only_writers
        if name not in self._may_write:
            try:
                answer = self.find(f"/collaborators/{quote(name, safe='')}/permission")
            except Refused as error:
                remedy = "make its account an admin, or set SOLVER_WRITERS"
                raise Trouble(f"the token cannot ask who may write ({error.status}); {remedy}") from None
            self._may_write[name] = answer is not None and answer["permission"] in ("write", "admin", "owner")
        return self._may_write[name]

    def labelled_issues(self, label: str) -> list[Json]:
        # Both forges count pull requests as issues, and Gitea ignores the filter if there is no such label.
        listed = self.pages("/issues", state="open", labels=label)
        return [issue for issue in listed if has_label(issue, label) and not issue.get("pull_request")]

    def checks(self, commit: str) -> list[Check]:
        results: dict[str, Result] = {"pending": "pending", "failure": "failed", "error": "failed"}
        return [
            Check(
                f"status-{status['id']}",
                status["context"],
                results.get(status.get("state") or status["status"], "passed"),
                _lines(status.get("description"), status.get("target_url")),
            )
            for status in self.pages(f"/commits/{commit}/status", "statuses")
        ]

    def log_of(self, check: Check) -> str:
        return ""

    def get(self, path: str, **query: str) -> Any:
        return self.request("GET", self.address(path) + (f"?{urlencode(query)}" if query else ""))

    def find(self, path: str) -> Json | None:
        try:
            return dict(self.get(path))
        except Refused as error:
            if error.status == 404:
                return None
            raise

    def post(self, path: str, **body: Any) -> Any:
        return self.request("POST", self.address(path), body)

    def address(self, path: str) -> str:
        return f"{self.api}/repos/{self.owner}/{self.name}{path}"

    def request(self, method: str, url: str, body: Json | None = None) -> Any:
        """GitHub does not count a request against the rate limit if the ETag shows that nothing has changed."""
        kept = self.cache / "answers" / digest(url)
        etag, _, text = (read(kept) if method == "GET" else "").partition("\n")
        status, headers, received = self.exchange(method, url, body, etag)
        if status != 304:
            text = received
        try:
            answer = json.loads(text or "null")
        except ValueError:
            if status < 300:
                raise Unavailable(f"{self.site} does not answer in JSON; check SOLVER_URL and SOLVER_FORGE") from None
            answer = None
        if status >= 300 and status != 304:
            said = answer.get("message", "") if isinstance(answer, dict) else ""
            hint = "check SOLVER_TOKEN" if status == 401 else "check SOLVER_URL and what the token may do"
            remedy = "" if status in (405, 409, 422) else f"; {hint}"  # early, since a timer cuts a long line
            raise Refused(status, f"the forge answered {status}{remedy} ({method} {urlsplit(url).path}: {said})")
        if method == "GET" and status == 200 and headers["ETag"]:
            write(kept, f"{headers['ETag']}\n{text}")
        return answer

    def exchange(self, method: str, url: str, body: Json | None = None, etag: str = "") -> tuple[int, Message, str]:
        pause, limited = self.cache / "paused-until", Unavailable(f"the rate limit of {self.site} is used up")
        if time.time() < float(read(pause) or 0):
            raise limited
        sent = {"Authorization": f"token {self.token}", "Accept": "application/json", "User-Agent": "holon-solver"}
        if etag:
            sent["If-None-Match"] = etag
        if body is not None:
            sent["Content-Type"] = "application/json"
        data = None if body is None else json.dumps(body).encode()
        status, headers, text = _send(urllib.request.Request(url, data, sent, method=method))
        if until := _end_of_pause(status, headers, text):
            write(pause, str(until))
            raise limited
        if status >= 500:
            raise Unavailable(f"{self.site} is down ({status})")
        return status, headers, text


def _send(request: urllib.request.Request) -> tuple[int, Message, str]:
    try:
        try:
            answer = urllib.request.build_opener(_NoRedirects).open(request, timeout=TIMEOUT_SECONDS)
        except urllib.error.HTTPError as error:
            answer = error
        with answer:
            return answer.status, answer.headers, answer.read().decode(errors="replace")
    except (OSError, http.client.HTTPException) as error:
        raise Unavailable(f"{request.host} cannot be reached ({getattr(error, 'reason', error)})") from None


def _end_of_pause(status: int, headers: Message, text: str) -> float | None:
    """GitHub may ban a client that goes on asking while it is limited."""
    if status not in (403, 429):
        return None
    if (wait := headers.get("Retry-After", "")).isdigit():
        return time.time() + int(wait)
    if headers["X-RateLimit-Remaining"] == "0" and (reset := headers.get("X-RateLimit-Reset", "")).isdigit():
        return float(reset)
    return time.time() + 60 if status == 429 or "rate limit" in text.lower() else None


def has_label(issue: Json, label: str) -> bool:
    return any(_is_named(one, label) for one in issue["labels"] or [])


def _is_named(label: Json | None, name: str) -> bool:
    return label is not None and bool(label["name"].lower() == name.lower())


def _lines(*parts: str | None) -> str:
    return "\n".join(part for part in parts if part)


class GitHub(Forge):
    LAST_EDIT = """query($owner: String!, $name: String!, $number: Int!) {
        repository(owner: $owner, name: $name) { issue(number: $number) { lastEditedAt } } }"""

    @property
    def api(self) -> str:
        return "https://api.github.com" if self.site == "https://github.com" else f"{self.site}/api/v3"

    def pages(self, path: str, key: str = "", **query: str) -> Iterator[Json]:
        for page in itertools.count(1):
            answer = self.get(path, **query, per_page=str(PAGE_SIZE), page=str(page))
            entries = answer[key] if key else answer
            yield from entries
            if len(entries) < PAGE_SIZE:
                return

    def labellings(self, number: int, label: str) -> list[Labelling]:
        return [
            Labelling(login(event["actor"]), seconds(event["created_at"]))
            for event in self.pages(f"/issues/{number}/events")
            if event["event"] == "labeled" and _is_named(event["label"], label)
        ]

    def may_have_changed(self, issue: Json, since: float) -> bool:
        """A new title is an event. Only GraphQL tells when the text was edited."""
        variables = {"owner": self.owner, "name": self.name, "number": issue["number"]}
        query = {"query": self.LAST_EDIT, "variables": variables}
        answer = self.request("POST", f"{self.api.removesuffix('/v3')}/graphql", query)
        if answer.get("errors"):
            raise Unavailable(f"GraphQL says: {answer['errors'][0]['message']}")
        events = self.pages(f"/issues/{issue['number']}/events")
        edits = [event["created_at"] for event in events if event["event"] == "renamed"]
        edits.append(answer["data"]["repository"]["issue"]["lastEditedAt"])
        return any(seconds(edit) >= since for edit in edits if edit)

    def find_pull(self, branch: str, base: str) -> Json | None:
        return next(self.pages("/pulls", state="all", head=f"{self.owner}:{branch}"), None)

    def line_comments(self, number: int, reviews: list[Json]) -> Iterator[Json]:
        return self.pages(f"/pulls/{number}/comments")

    def checks(self, commit: str) -> list[Check]:
        found = super().checks(commit)
        for run in self.pages(f"/commits/{commit}/check-runs", "check_runs"):
            result: Result = "pending"
            if run["status"] == "completed":
                result = "passed" if run["conclusion"] in ("success", "neutral", "skipped") else "failed"
            detail = _lines(run["conclusion"], run["output"]["title"], run["output"]["summary"], run["html_url"])
            is_job = (run["app"] or {}).get("slug") == "github-actions"
            found.append(Check(f"run-{run['id']}", run["name"], result, detail, run["id"] if is_job else 0))
        return found

    def log_of(self, check: Check) -> str:
        """Up to its last error, since the job's clean-up follows that. The link to it is signed, and gets no token."""
        kept = self.cache / "answers" / check.id
        if check.job and not kept.exists():
            with suppress(Trouble):  # the failure is news even without its log
                status, headers, log = self.exchange("GET", self.address(f"/actions/jobs/{check.job}/logs"))
                if status == 302:
                    status, _, log = _send(urllib.request.Request(headers["Location"]))
                lines = log.splitlines() if status == 200 else []
                end = max((index + 1 for index, line in enumerate(lines) if "##[error]" in line), default=len(lines))
                write(kept, "\n".join(line[:300] for line in lines[:end][-LOG_LINES:]))
        return read(kept)

    def merge(self, number: int, commit: str, method: str) -> None:
        self.request("PUT", self.address(f"/pulls/{number}/merge"), {"sha": commit, "merge_method": method})


class Gitea(Forge):
    @property
    def api(self) -> str:
        return f"{self.site}/api/v1"

    def pages(self, path: str, key: str = "", **query: str) -> Iterator[Json]:
        """The server chooses the size of a page, and some lists ignore `page`, so this reads until nothing is new."""
        seen: set[int] = set()
        for page in itertools.count(1):
            answer = self.get(path, **query, limit=str(PAGE_SIZE), page=str(page))
            entries = [entry for entry in (answer[key] if key else answer) or [] if entry["id"] not in seen]
            if not entries:
                return
            seen.update(entry["id"] for entry in entries)
            yield from entries

    def labellings(self, number: int, label: str) -> list[Labelling]:
        return [
            Labelling(login(event["user"]), seconds(event["created_at"]))
            for event in self.pages(f"/issues/{number}/timeline")
            if event["type"] == "label" and event["body"] == "1" and _is_named(event["label"], label)  # "" removes it
        ]

    def may_have_changed(self, issue: Json, since: float) -> bool:
        """The API does not tell an edit from any other change. The label itself may move the time by a second."""
        return seconds(issue["updated_at"]) > since + 1

    def find_pull(self, branch: str, base: str) -> Json | None:
        return self.find(f"/pulls/{quote(base, safe='')}/{branch}")

    def line_comments(self, number: int, reviews: list[Json]) -> Iterator[Json]:
        for review in reviews:
            if review["comments_count"]:
                yield from self.get(f"/pulls/{number}/reviews/{review['id']}/comments")

    def merge(self, number: int, commit: str, method: str) -> None:
        self.post(f"/pulls/{number}/merge", Do=method, head_commit_id=commit)
