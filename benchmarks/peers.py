"""nanobot and hermes."""

import hmac
import json
import time
from collections.abc import Iterator
from contextlib import contextmanager

from benchmarks import processes
from benchmarks.model import CONTEXT_TOKENS, new_marker
from benchmarks.program import Finished, Program, free_port, rfc3339, write
from benchmarks.websocket import WebSocket

SECRET = "only-for-the-benchmark"


class Nanobot(Program):
    """It has no webhooks, so a message comes by its WebSocket channel."""

    name = "nanobot"
    daemon_arguments = ("gateway",)
    _chat: WebSocket | None = None

    def configure(self) -> None:
        config = {
            "agents": {"defaults": {"model": "mock", "provider": "custom"}},
            "providers": {"custom": {"apiKey": "none", "apiBase": self.model.url}},
            "channels": {"websocket": {"enabled": True, "port": self.port, "token": SECRET}},
            "gateway": {"port": free_port()},
        }
        write(self.home / ".nanobot/config.json", json.dumps(config))

    def one_shot(self, text: str) -> Finished:
        return self.cli("agent", "-s", f"cli:{new_marker()}", "-m", text)

    @contextmanager
    def daemon(self) -> Iterator[int]:
        try:
            with super().daemon() as pid:
                yield pid
        finally:
            if self._chat:
                self._chat.close()
            self._chat = None

    def send(self, text: str) -> float:
        self._chat = self._chat or WebSocket(self.port, f"/?client_id=bench&token={SECRET}")
        sent = time.time()
        self._chat.send(text)
        return sent

    def set_timer(self, due: float, text: str) -> None:
        """Only its model can set one."""
        self.model.calls.append(("cron", {"action": "add", "at": rfc3339(due), "message": text}))
        self.send("Set a reminder.")
        processes.wait_for(lambda: not self.model.calls, "it to ask the model")


class Hermes(Program):
    name = "hermes"
    daemon_arguments = ("gateway", "run")
    poll_seconds = 60

    def configure(self) -> None:
        model = {"provider": "custom", "default": "mock", "base_url": self.model.url, "api_key": "none"}
        routes = {"builds": {"secret": SECRET, "prompt": "{text}", "deliver": "log"}}
        webhook = {"host": "127.0.0.1", "port": self.port, "rate_limit": 10_000, "routes": routes}
        config = {
            "model": model | {"context_length": CONTEXT_TOKENS},  # which spares it probing the server
            "platforms": {"webhook": {"enabled": True, "extra": webhook}},
        }
        write(self.home / ".hermes/config.yaml", json.dumps(config))  # JSON is YAML

    def one_shot(self, text: str) -> Finished:
        return self.cli("-z", text)

    def send(self, text: str) -> float:
        body = json.dumps({"text": text}).encode()
        headers = {
            "Content-Type": "application/json",
            "X-Hub-Signature-256": "sha256=" + hmac.new(SECRET.encode(), body, "sha256").hexdigest(),
            "X-Request-ID": new_marker(),
        }
        return self.post("/webhooks/builds", body, headers)

    def set_timer(self, due: float, text: str) -> None:
        self.cli("cron", "create", rfc3339(due), text)
