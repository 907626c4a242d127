"""What the stand-ins for Telegram and Slack share: a loopback server, and faults that a test can script."""

import json
import socket
import threading
from abc import abstractmethod
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from holon.system import clock
from support.channels.base import Service


class Request(NamedTuple):
    path: str
    values: dict  # of the query, and of a body that is JSON or a form
    headers: object

    @property
    def method(self):
        return self.path.rpartition("/")[2]


class Answer(NamedTuple):
    status: int
    body: object  # bytes, or what is sent as JSON
    headers: dict = {}


FAILURE = Answer(500, b"<html><h1>Internal Server Error</h1></html>", {"Content-Type": "text/html"})


class StandIn(Service):
    """Each request that sends a message takes one of `faults`, and each poll one of `poll_faults`:

    None                  nothing goes wrong
    "error"               500, and the request is not carried out
    "taken-then-error"    500, although it is
    "hang-up"             the connection is closed, and the request is not carried out
    "taken-then-hang-up"  the connection is closed, although it is
    "stall"               no answer until `release`, after which it is carried out; `stalled` counts those that wait
    "rate-limit"          429, with `retry_after` seconds
    "refuse"              the service's way of turning down this one request
    an `Answer`           that answer

    While `is_down`, connections are refused.
    """

    SENDS: str
    POLLS: tuple[str, ...]

    def __init__(self, folder):
        self.faults, self.poll_faults = [], []
        self.polls = self.stalled = 0
        self.retry_after = 1
        self.requests = []
        self.changed = threading.Condition()  # guards all state
        self._releases = 0
        self._holder = _bound(0)  # keeps the port while the service is down
        self._port = self._holder.getsockname()[1]
        self.url = f"http://127.0.0.1:{self._port}"
        self._listener = None
        self.is_down = False

    @abstractmethod
    def answer(self, request):
        """Called with `changed` held. None hangs up."""

    @abstractmethod
    def rate_limit(self): ...

    @abstractmethod
    def refusal(self): ...

    def now(self):
        return clock.now().timestamp()

    def asked(self, method):
        """The values of each request for it."""
        return [request.values for request in self.requests if request.method == method]

    @property
    def is_down(self):
        return self._listener is None

    @is_down.setter
    def is_down(self, is_down):
        with self.changed:
            if is_down and self._listener:
                self._listener.shutdown(socket.SHUT_RDWR)
                self._listener = None
            elif not is_down and not self._listener:
                self._listener = _bound(self._port)
                self._listener.listen()
                threading.Thread(target=self._accept, args=[self._listener], daemon=True).start()
            self.changed.notify_all()

    def release(self):
        with self.changed:
            self._releases += 1
            self.changed.notify_all()

    def close(self):
        self.is_down = True
        self._holder.close()

    def _accept(self, listener):
        with listener, suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=listener.accept(), daemon=True).start()

    def _serve(self, connection, address):
        with connection, suppress(ConnectionError):
            _Handler(connection, address, self)

    def answer_with_faults(self, request):
        with self.changed:
            self.requests.append(request)
            self.polls += request.method in self.POLLS
            script = {self.SENDS: self.faults, **dict.fromkeys(self.POLLS, self.poll_faults)}.get(request.method)
            match fault := script.pop(0) if script else None:
                case None:
                    return self.answer(request)
                case Answer():
                    return fault
                case "error" | "hang-up":
                    return FAILURE if fault == "error" else None
                case "taken-then-error" | "taken-then-hang-up":
                    self.answer(request)
                    return FAILURE if fault == "taken-then-error" else None
                case "stall":
                    self._stall()
                    return None if self.is_down else self.answer(request)
                case "rate-limit":
                    return self.rate_limit()
                case "refuse":
                    return self.refusal()
            raise ValueError(f"no such fault: {fault!r}")

    def _stall(self):
        releases = self._releases
        self.stalled += 1
        self.changed.wait_for(lambda: self._releases > releases or self.is_down)
        self.stalled -= 1


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        target = urlsplit(self.path)
        length = int(self.headers.get("Content-Length", 0))
        if len(body := self.rfile.read(length)) < length:  # the client was killed
            return
        is_json = self.headers.get_content_type() == "application/json"
        values = json.loads(body or "{}") if is_json else dict(parse_qsl(body.decode()))
        answer = self.server.answer_with_faults(
            Request(unquote(target.path), dict(parse_qsl(target.query)) | values, self.headers)
        )
        if answer is None:
            return
        data = answer.body if isinstance(answer.body, bytes) else json.dumps(answer.body).encode()
        self.send_response(answer.status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **answer.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST

    def log_message(self, *_):
        pass


def _bound(port):
    handle = socket.socket()
    handle.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    handle.bind(("127.0.0.1", port))
    return handle
