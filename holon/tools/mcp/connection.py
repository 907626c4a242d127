"""JSON-RPC with one server. Threads do whatever can block, so that the runner stays free to notice an abort."""

import json
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any, NamedTuple

from holon.core.errors import HolonError
from holon.core.records import Values
from holon.core.text import one_line, storable

Sleep = Callable[[float], None]

HANDSHAKE_VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")  # tools are the same in all
STATELESS_VERSION = "2026-07-28"  # which has no handshake: each request says what it speaks
CLIENT = {"name": "holon", "version": "1"}
ENVELOPE = {
    "io.modelcontextprotocol/protocolVersion": STATELESS_VERSION,
    "io.modelcontextprotocol/clientCapabilities": {},
    "io.modelcontextprotocol/clientInfo": CLIENT,
}
LARGEST_MESSAGE = 32 * 2**20
TOO_LARGE = f"sent a message of over {LARGEST_MESSAGE >> 20} MiB"
POLL_SECONDS = 0.05
FAREWELL_SECONDS = 1.0


class ServerError(HolonError):
    """The server has failed, maybe after acting. The message goes on from the server's name."""


class UndeliveredError(ServerError):
    """The server has failed, and certainly did not act."""


class UnreachableError(UndeliveredError):
    """No request can get through, whatever it asks."""


class DeniedError(UnreachableError):
    """The server does not accept our credentials."""


class RefusedError(ServerError):
    """The server is well, and has answered with an error."""


class Introduction(NamedTuple):
    release: str = ""  # the server's own version
    instructions: str = ""


class Connection(ABC):
    """One request at a time. A transport fills in `transmit` and `close`, and hands what arrives to `receive`."""

    def __init__(self) -> None:
        self.version = ""
        self.introduction = Introduction()
        self.schemas: dict[str, Values] = {}  # of its tools, by its own names for them
        self.has_announced_change = False  # to its tools, since they were listed
        self.is_open = True
        self._ids = count(1)
        self._inbox: SimpleQueue[Values | ServerError] = SimpleQueue()

    @abstractmethod
    def transmit(self, message: Values) -> None:
        """This runs in a thread of its own, and may block."""

    @abstractmethod
    def listen(self, subscription: Values | None) -> None:
        """Have notifications arrive between requests, if that can be done. A stateless server needs a subscription."""

    @abstractmethod
    def close(self) -> None: ...

    def receive(self, data: bytes) -> Values:
        """Whatever is not a JSON object is passed over: many servers print a banner."""
        try:
            message = json.loads(storable(json.dumps(json.loads(data.decode(errors="replace")), ensure_ascii=False)))
        except (ValueError, RecursionError):
            return {}
        if not isinstance(message, dict):
            return {}
        if message.get("method") == "notifications/tools/list_changed":
            self.has_announced_change = True
        if "id" not in message:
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
        """The handshake comes first, since some older servers hang or die if anything else does."""
        try:
            answer = self._shake_hands(seconds, sleep)
        except UnreachableError:
            raise
        except (RefusedError, UndeliveredError) as refusal:
            answer = self._discover(refusal, seconds, sleep)
        about = answer.get("serverInfo") or _at(answer, "_meta", "io.modelcontextprotocol/serverInfo")
        instructions = answer["instructions"] if isinstance(answer.get("instructions"), str) else ""
        self.introduction = Introduction(str(_at(about, "version") or ""), instructions.strip())
        if _at(answer, "capabilities", "tools", "listChanged"):
            wanted = {"notifications": {"toolsListChanged": True}}
            subscription = self._request(next(self._ids), "subscriptions/listen", wanted)
            self.listen(subscription if self.version == STATELESS_VERSION else None)

    def request(self, method: str, parameters: Values, seconds: float, sleep: Sleep) -> Values:
        number = next(self._ids)
        self._send(self._request(number, method, parameters))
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
            detail = f" {json.dumps(error['data'], ensure_ascii=False)}" if error.get("data") else ""
            raise RefusedError(f"answered with an error: {one_line(str(error.get('message')) + detail, 2000)}")
        raise ServerError("sent an answer with no result")

    def _shake_hands(self, seconds: float, sleep: Sleep) -> Values:
        hello = {"protocolVersion": HANDSHAKE_VERSIONS[0], "capabilities": {}, "clientInfo": CLIENT}
        answer = self.request("initialize", hello, seconds, sleep)
        if answer.get("protocolVersion") not in HANDSHAKE_VERSIONS:
            raise _no_common_version(answer.get("protocolVersion"))
        self.version = answer["protocolVersion"]
        sending, deadline = self._send({"method": "notifications/initialized"}), time.monotonic() + seconds
        while sending.is_alive() and time.monotonic() < deadline:  # no request may overtake it
            sending.join(POLL_SECONDS)
            sleep(0)
        return answer

    def _discover(self, refusal: ServerError, seconds: float, sleep: Sleep) -> Values:
        self.version, self.is_open = STATELESS_VERSION, True
        try:
            answer = self.request("server/discover", {}, seconds, sleep)
        except UnreachableError:
            raise
        except ServerError:
            raise refusal from None  # it is not a stateless server either, so its first answer says more
        versions = answer.get("supportedVersions")
        if not isinstance(versions, list):
            raise refusal
        if STATELESS_VERSION not in versions:
            raise _no_common_version(", ".join(map(str, versions)))
        return answer

    def _request(self, number: int, method: str, parameters: Values) -> Values:
        envelope = {"_meta": ENVELOPE} if self.version == STATELESS_VERSION else {}
        return {"jsonrpc": "2.0", "id": number, "method": method, "params": parameters | envelope}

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


def _no_common_version(theirs: object) -> ServerError:
    ours = f"{HANDSHAKE_VERSIONS[-1]} to {STATELESS_VERSION}"
    return ServerError(f"speaks MCP {one_line(str(theirs), 60)}, and Holon {ours}")


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
