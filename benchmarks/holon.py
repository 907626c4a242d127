"""Holon, driven through its command and its files alone."""

from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

from benchmarks.program import Finished, Program, rfc3339, write

CONFIG = """\
model = "local/mock"

[providers.local]
api = "openai-chat"
base_url = "{url}"
context_tokens = 200_000

[http]
listen = "127.0.0.1:{port}"

[limits]
tokens_per_day = 1_000_000_000  # so that no run parks
tokens_per_home_day = 1_000_000_000
"""


class Holon(Program):
    name = "holon"
    daemon_arguments = ("daemon", "run")

    def configure(self) -> None:
        write(self.home / ".holon/config.toml", CONFIG.format(url=self.model.url, port=self.port))

    def agent(self, name: str = "main") -> Path:
        return self.home / ".holon/agents" / name

    def one_shot(self, text: str) -> Finished:
        return self.cli("run", text)

    def send(self, text: str) -> float:
        return self.post(self._callback_path, text.encode(), {"Content-Type": "text/plain"})

    def set_timer(self, due: float, text: str) -> None:
        self.cli("timer", "create", "--at", rfc3339(due), "--summary", text)

    @cached_property
    def _callback_path(self) -> str:
        return urlsplit(self.cli("callback", "create", "--summary", "Builds").output.strip()).path
