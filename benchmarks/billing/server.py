"""A Messages API on the loopback, which takes its replies from a script and reports what the cache made of each."""

import json
import random
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import urlsplit

from benchmarks import BenchError
from benchmarks.billing.caching import Cache, InvalidRequestError, Json, Usage, tokens_in
from benchmarks.billing.clock import Clock
from benchmarks.billing.scripts import Script

# A reply takes simulated time. It varies, or schedules that run side by side would stay in step for ever.
SECONDS_TO_FIRST_TOKEN = (1, 3)
TOKENS_PER_SECOND = 60


@dataclass(frozen=True)
class Charge:
    step: int  # how many steps or firings the script had answered, this request included
    usage: Usage


class Server(ThreadingHTTPServer):
    def __init__(self, script: Script, clock: Clock) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.charges: list[Charge] = []
        self.refusals: list[str] = []
        self._script, self._clock = script, clock
        self._cache, self._dice, self._lock = Cache(), random.Random(0), threading.Lock()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def answer(self, request: Json) -> tuple[Json, Usage]:
        """The reply's one block, and the bill."""
        with self._lock:
            usage = self._cache.serve(request, self._clock.now())
            block = self._script.reply(request)
            usage = replace(usage, output=tokens_in(block))
            self.charges.append(Charge(self._script.steps, usage))
            seconds = self._dice.uniform(*SECONDS_TO_FIRST_TOKEN) + usage.output / TOKENS_PER_SECOND
            self._clock.move_to(self._clock.now() + seconds)
        return block, usage


class _Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True  # or a delayed acknowledgement adds 40 ms to a round

    def handle(self) -> None:
        with suppress(ConnectionError):  # a program that ends hangs up
            super().handle()

    def do_GET(self) -> None:
        self._send_error(404, "not_found_error", "Not found")

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        try:
            if urlsplit(self.path).path != "/v1/messages" or not request.get("stream"):
                raise BenchError(f"only streamed messages are served, not this request for {self.path}")
            block, usage = self.server.answer(request)
        except (BenchError, InvalidRequestError) as error:
            self.server.refusals.append(str(error))
            self._send_error(400, "invalid_request_error", str(error))
            return
        events = _events(request["model"], block, usage)
        stream = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
        self._send(200, "text/event-stream", stream)

    def _send_error(self, status: int, kind: str, message: str) -> None:
        error = {"type": "error", "error": {"type": kind, "message": message}}
        self._send(status, "application/json", json.dumps(error))

    def _send(self, status: int, kind: str, text: str) -> None:
        head = f"HTTP/1.1 {status} {self.responses[status][0]}\r\nContent-Type: {kind}\r\nContent-Length: {len(text)}"
        self.wfile.write(f"{head}\r\n\r\n{text}".encode("ascii"))

    def log_message(self, format: str, *args: Any) -> None:
        pass


def _events(model: str, block: Json, usage: Usage) -> Iterator[Json]:
    reported = {
        "input_tokens": usage.uncached,
        "cache_read_input_tokens": usage.read,
        "cache_creation_input_tokens": usage.written_5m + usage.written_1h,
        "cache_creation": {
            "ephemeral_5m_input_tokens": usage.written_5m,
            "ephemeral_1h_input_tokens": usage.written_1h,
        },
        "output_tokens": 1,
    }
    empty: Json
    if block["type"] == "tool_use":
        empty, stop_reason = block | {"input": {}}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    else:
        empty, stop_reason = block | {"text": ""}, "end_turn"
        delta = {"type": "text_delta", "text": block["text"]}
    message = {"id": "msg_bench", "type": "message", "role": "assistant", "model": model, "content": []}
    yield {"type": "message_start", "message": message | {"usage": reported}}
    yield {"type": "content_block_start", "index": 0, "content_block": empty}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": {"output_tokens": usage.output}}
    yield {"type": "message_stop"}
