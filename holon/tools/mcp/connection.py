"""JSON-RPC with one server. Threads do whatever can block, so that the runner stays free to notice an abort."""

import json
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from queue import Empty, SimpleQueue
from threading import Thread

from holon.core.errors import HolonError
from holon.core.records import Values
from holon.core.text import one_line, storable

Sleep = Callable[[float], None]

VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")  # tools are listed and called alike in all
LARGEST_MESSAGE = 32 * 2**20
TOO_LARGE = f"sent a message of over {LARGEST_MESSAGE >> 20} MiB"
POLL_SECONDS = 0.05
FAREWELL_SECONDS = 1.0


class ServerError(HolonError):
    """The server has failed, maybe after acting. The message goes on from the server's name."""


class UndeliveredError(ServerError):
    """The server has failed, and certainly did not act."""


class RefusedError(ServerError):
    """The server is well, and has answered with an error."""


class Connection(ABC):
    """One request at a time. A transport fills in `transmit` and `close`, and hands what arrives to `receive`."""

    def __init__(self) -> None:
        self.version = ""
        self.is_open = True
        self._ids = count(1)
        self._inbox: SimpleQueue[Values | ServerError] = SimpleQueue()

    @abstractmethod
    def transmit(self, message: Values) -> None:
        """This runs in a thread of its own, and may block."""

    @abstractmethod
    def close(self) -> None: ...

    def receive(self, data: bytes) -> Values:
        """Whatever is not a JSON object is passed over: many servers print a banner."""
        try:
            message = json.loads(storable(json.dumps(json.loads(data.decode(errors="replace")), ensure_ascii=False)))
        except (ValueError, RecursionError):
            return {}
        if not isinstance(message, dict) or "id" not in message:
            return {}
        if "method" not in message:
            self._inbox.put(message)
        elif message["method"] == "ping":
            self._send({"id": message["id"], "result": {}})
        else:
            self._send({"id": message["id"], "error": {"code": -32601, "message": "Holon only calls tools"}})
        return message

    def fail(self, error: ServerError) -> None:
        self.is_open = False
        self._inbox.put(error)

    def greet(self, seconds: float, sleep: Sleep) -> None:
        hello = {"protocolVersion": VERSIONS[0], "capabilities": {}, "clientInfo": {"name": "holon", "version": "1"}}
        version = self.request("initialize", hello, seconds, sleep).get("protocolVersion")
        if version not in VERSIONS:
            raise ServerError(f"speaks MCP {one_line(str(version), 40)}, and Holon {VERSIONS[-1]} to {VERSIONS[0]}")
        self.version = version
        sending, deadline = self._send({"method": "notifications/initialized"}), time.monotonic() + seconds
        while sending.is_alive() and time.monotonic() < deadline:  # no request may overtake it
            sending.join(POLL_SECONDS)
            sleep(0)

    def request(self, method: str, parameters: Values, seconds: float, sleep: Sleep) -> Values:
        number = next(self._ids)
        self._send({"id": number, "method": method, "params": parameters})
        try:
            answer = self._await(number, seconds, sleep)
        except BaseException:
            if self.is_open and self.version:
                cancellation = {"method": "notifications/cancelled", "params": {"requestId": number}}
                self._send(cancellation).join(FAREWELL_SECONDS)
            raise
        if isinstance(result := answer.get("result"), dict):
            return result
        if isinstance(error := answer.get("error"), dict):
            raise RefusedError(f"answered with an error: {one_line(str(error.get('message')), 2000)}")
        raise ServerError("sent an answer with no result")

    def _await(self, number: int, seconds: float, sleep: Sleep) -> Values:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            with suppress(Empty):
                arrived = self._inbox.get(timeout=POLL_SECONDS)
                if isinstance(arrived, ServerError):
                    raise arrived
                if arrived["id"] == number:
                    return arrived
            sleep(0)
        raise ServerError(f"gave no answer in {seconds:g} s")

    def _send(self, message: Values) -> Thread:
        def send() -> None:
            try:
                self.transmit({"jsonrpc": "2.0"} | message)
            except ServerError as error:
                # If it was our answer to a ping that did not arrive, the call in progress did.
                self.fail(error if "method" in message else ServerError(str(error)))

        thread = Thread(target=send, daemon=True)
        thread.start()
        return thread
