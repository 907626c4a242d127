"""A scripted model on a loopback port."""

import itertools
import json
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from support import wire


@dataclass
class Reply:
    text: str = ""
    calls: list = field(default_factory=list)
    reasoning: str = ""
    cut_off: bool = False
    usage: tuple | None = None  # sent, received, cached; by default, about a token for four bytes

    def __add__(self, other):
        return Reply(self.text + other.text, self.calls + other.calls, self.reasoning + other.reasoning)


def say(text, **options):
    return Reply(text, **options)


def call(name, /, **arguments):
    return Reply(calls=[(name, arguments)])


@dataclass
class Refusal:
    status: int
    message: str = "refused"
    headers: dict = field(default_factory=dict)
    details: dict = field(default_factory=dict)  # further fields of the error


@dataclass
class Raw:
    """Events exactly as given. Bytes go out unframed."""

    events: Iterable


class Trickle(Raw):
    """A reply that sends each further piece, and then its end, when the test says `go_on`."""

    def __init__(self, *pieces, finish="stop"):
        self._allowed = threading.Semaphore(0)
        self.go_on = self._allowed.release
        super().__init__(self._events(pieces, finish))

    def _events(self, pieces, finish):
        for piece in pieces:
            yield wire.chat_chunk({"content": piece})
            self._allowed.acquire(timeout=60)
        if finish:
            yield from (wire.chat_chunk({}, finish), "[DONE]")


class Gate:
    """A step that holds its request until the test opens it."""

    def __init__(self, reply):
        self.reply = reply
        self.reached = threading.Event()
        self.opened = threading.Event()

    def __call__(self, request):
        self.reached.set()
        self.opened.wait(60)
        return self.reply


class Model:
    """Answers with the next step of its script, then with `otherwise`. A step may be a function of the request."""

    def __init__(self):
        self.steps = []
        self.otherwise = None
        self.accepted_key = None  # when listing models
        self.pages = {"/v1/models": {"data": [{"id": "scripted"}]}}  # by path; each is JSON, bytes or a Refusal
        self.requests = []
        self.faults = []
        self._ids = itertools.count(1)
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def script(self, *steps):
        self.steps += steps

    def use_tls(self, context):
        self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self.url = self.url.replace("http:", "https:")

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def answer(self, path, body, headers):
        if not body:  # as `holon doctor` sends it
            return Refusal(400 if urlsplit(path).path in wire.READERS else 404)
        try:
            request = wire.read_request(urlsplit(path).path, body, headers)
            request.path = path
            with self._lock:
                self.requests.append(request)
                step = self.steps.pop(0) if self.steps else self.otherwise
            wire.require(step, f"the script has run out; the news is: {request.news}")
            reply = step(request) if callable(step) else step
        except Exception as error:
            self.faults.append(repr(error))
            return Refusal(400, repr(error))
        if not isinstance(reply, Reply):
            return reply
        calls = [
            (f"call_{next(self._ids)}", name, arguments if isinstance(arguments, str) else json.dumps(arguments))
            for name, arguments in reply.calls
        ]
        usage = (request.tokens, 20, 0) if reply.usage is None else reply.usage
        return Raw(wire.STREAMS[request.api](Reply(reply.text, [], reply.reasoning, reply.cut_off, usage), calls))


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_POST(self):
        length = int(self.headers["Content-Length"])
        if len(sent := self.rfile.read(length)) < length:
            return  # its sender was killed
        headers = {name.lower(): value for name, value in self.headers.items()}
        answer = self.server.model.answer(self.path, json.loads(sent), headers)
        with suppress(ConnectionError):
            if isinstance(answer, Refusal):
                self._refuse(answer)
                return
            self._begin(200, {"Content-Type": "text/event-stream"})
            for event in answer.events:
                self.wfile.write(_framed(event))

    def do_GET(self):
        key = self.server.model.accepted_key
        page = self.server.model.pages.get(urlsplit(self.path).path, Refusal(404))
        if key and self.headers["Authorization"] != f"Bearer {key}":
            page = Refusal(401)
        with suppress(ConnectionError):
            if isinstance(page, Refusal):
                self._refuse(page)
            else:
                self._begin(200, {})
                self.wfile.write(page if isinstance(page, bytes) else json.dumps(page).encode())

    def _refuse(self, refusal):
        self._begin(refusal.status, {"Content-Type": "application/json", **refusal.headers})
        self.wfile.write(json.dumps({"error": {"message": refusal.message, **refusal.details}}).encode())

    def _begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


def _framed(event):
    if isinstance(event, bytes):
        return event
    name = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
    return f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode()
