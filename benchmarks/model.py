"""A Chat Completions server that answers at once, and notes when each request came."""

import json
import threading
import time
import uuid
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from benchmarks import BenchError

Json = dict[str, Any]

CONTEXT_TOKENS = 200_000


@dataclass(frozen=True)
class Request:
    arrived: float  # by `time.time`, the clock that timers go by too
    answered: float
    body: bytes


@dataclass(frozen=True)
class Reply:
    text: str = ""
    call: tuple[str, Json] | None = None
    is_cut_off: bool = False  # by the output limit, in the middle of the call's arguments


def new_marker() -> str:
    """A word by which to know the request that a message has caused."""
    return f"mark{uuid.uuid4().hex[:10]}"


class Model(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests: list[Request] = []  # only an agent's own steps: not those for a title or a summary
        self.calls: deque[tuple[str, Json]] = deque()  # each is the reply to one request; after them comes text
        self.news = threading.Condition()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def first_with(self, marker: str, *, since: float = 0, timeout: float = 90) -> Request:
        def find() -> Request | None:
            return next((each for each in self.requests if each.arrived >= since and word in each.body), None)

        word = marker.encode()
        with self.news:
            if request := self.news.wait_for(find, timeout):
                return request
        raise BenchError(f"no model request came within {timeout:.0f} s")

    def reply(self, *, is_step: bool) -> Reply:
        if is_step and self.calls:
            return Reply(call=self.calls.popleft())
        return Reply("That is done, and nothing else is needed.")

    def forget(self) -> None:
        self.requests.clear()
        self.calls.clear()


class _Handler(BaseHTTPRequestHandler):
    server: Model
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True  # or a delayed acknowledgement adds 40 ms to a round

    def handle(self) -> None:
        with suppress(ConnectionError):  # a daemon that is stopped hangs up
            super().handle()

    def do_GET(self) -> None:
        listed = {"id": "mock", "object": "model", "context_length": CONTEXT_TOKENS}
        if self.path == "/v1/models":
            self._send(json.dumps({"object": "list", "data": [listed]}))
        else:
            self._send("{}", status=404)

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        arrived = time.time()
        if self.path != "/v1/chat/completions":
            self._send("{}", status=404)
            return
        asked = json.loads(body)
        is_step = bool(asked.get("tools"))
        reply, kind = _encoded(self.server.reply(is_step=is_step), len(body), stream=bool(asked.get("stream")))
        with self.server.news:
            if is_step:
                self.server.requests.append(Request(arrived, time.time(), body))
            self._send(reply, kind)
            self.server.news.notify_all()

    def _send(self, text: str, kind: str = "application/json", status: int = 200) -> None:
        head = f"HTTP/1.1 {status} {self.responses[status][0]}\r\nContent-Type: {kind}\r\nContent-Length: {len(text)}"
        self.wfile.write(f"{head}\r\n\r\n{text}".encode("ascii"))

    def log_message(self, format: str, *args: Any) -> None:
        pass


def _encoded(reply: Reply, asked_bytes: int, *, stream: bool) -> tuple[str, str]:
    """The body and its content type."""
    message: Json = {"role": "assistant", "content": None if reply.call else reply.text}
    if reply.call:
        name, arguments = reply.call[0], json.dumps(reply.call[1])
        function = {"name": name, "arguments": arguments[: len(arguments) // 2] if reply.is_cut_off else arguments}
        message["tool_calls"] = [
            {"index": 0, "id": f"call_{uuid.uuid4().hex[:12]}", "type": "function", "function": function}
        ]
    ending = {"index": 0, "finish_reason": "length" if reply.is_cut_off else "tool_calls" if reply.call else "stop"}
    usage = {"prompt_tokens": asked_bytes // 4, "completion_tokens": 10, "total_tokens": asked_bytes // 4 + 10}
    head = {"id": "bench", "model": "mock", "created": int(time.time())}
    if not stream:
        whole = {"object": "chat.completion", "choices": [ending | {"message": message}], "usage": usage}
        return json.dumps(head | whole), "application/json"
    chunks: list[Json] = [
        {"choices": [{"index": 0, "delta": message, "finish_reason": None}]},
        {"choices": [ending | {"delta": {}}], "usage": usage},
    ]
    events = [json.dumps(head | {"object": "chat.completion.chunk"} | chunk) for chunk in chunks]
    return "".join(f"data: {event}\n\n" for event in [*events, "[DONE]"]), "text/event-stream"
