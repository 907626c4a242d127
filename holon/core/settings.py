"""What config.toml and agent.toml may say."""

import re
from datetime import timedelta
from typing import Literal

from holon.core.errors import InvalidError
from holon.core.mcp_servers import McpServer, check_servers
from holon.core.records import Record, fields_of

FORMAT = 1
DEFAULT_LISTEN = "127.0.0.1:7878"

Api = Literal["anthropic", "openai-chat", "openai-responses"]


def _at_least(least: int, value: int, key: str) -> None:
    if value < least:
        raise InvalidError(f"{key}: {value} is too small; give {least} or more, or remove the key", key)


class Provider(Record, frozen=True, kw_only=True):
    api: Api | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    context_tokens: int | None = None
    stall_timeout: timedelta | None = None
    max_output_tokens: int | None = None


class Limits(Record, frozen=True, kw_only=True):
    """None means "as the level above says": agent.toml, then config.toml, then `DEFAULT_LIMITS`."""

    tokens_per_day: int | None = None
    steps_per_turn: int | None = None
    max_active_items: int | None = None
    task_output_bytes: int | None = None
    pending_messages: int | None = None
    callbacks_per_second: int | None = None

    def __post_init__(self) -> None:
        for key in fields_of(Limits):
            if (value := getattr(self, key)) is not None:
                _at_least(1024 if key == "task_output_bytes" else 1, value, f"limits.{key}")


DEFAULT_LIMITS = {
    "tokens_per_day": 5_000_000,
    "steps_per_turn": 200,
    "max_active_items": 0,
    "task_output_bytes": 8 * 2**20,
    "pending_messages": 1000,
    "callbacks_per_second": 100,
}


class Daemon(Record, frozen=True, kw_only=True):
    parallel_agents: int = 8

    def __post_init__(self) -> None:
        _at_least(1, self.parallel_agents, "daemon.parallel_agents")


def split_address(listen: str) -> tuple[str, int]:
    found = re.fullmatch(r"(?:\[([0-9A-Fa-f:]+)\]|([A-Za-z0-9.-]+)):([0-9]{1,5})", listen)
    if not found or int(found[3]) > 65535:
        raise InvalidError(f'http.listen: {listen!r} is not HOST:PORT; write it like "{DEFAULT_LISTEN}"', "http.listen")
    return found[1] or found[2], int(found[3])


class Http(Record, frozen=True, kw_only=True):
    listen: str | None = None  # "" for no TCP port
    public_url: str = ""

    def __post_init__(self) -> None:
        if self.listen:
            split_address(self.listen)
        if self.public_url and not re.fullmatch(r"https?://(\[[0-9A-Fa-f:]+\])?[^\s?#\[\]]*", self.public_url):
            raise InvalidError(
                'http.public_url is not a plain URL; write it like "https://example.org"', "http.public_url"
            )


class HomeConfig(Record, frozen=True, kw_only=True):
    format: int = FORMAT
    model: str = ""
    providers: dict[str, Provider] = {}
    auto_commit: bool = False
    http: Http = Http()
    daemon: Daemon = Daemon()
    limits: Limits = Limits()


class AgentConfig(Record, frozen=True, kw_only=True):
    model: str = ""
    command: list[str] = []
    workspace: str = ""
    workspace_mode: Literal["shared", "worktree"] = "shared"
    host: str = ""
    auto_commit: bool | None = None
    env: dict[str, str] = {}
    pass_env: list[str] = []
    mcp: dict[str, McpServer] = {}
    limits: Limits = Limits()

    def __post_init__(self) -> None:
        if self.model and self.command:
            raise InvalidError("model and command each choose an engine; keep one", "command")
        if self.mcp and self.command:
            raise InvalidError("mcp serves the built-in loop, and command replaces that; keep one", "mcp")
        check_servers(self.mcp)
        for name, value in self.env.items():
            if not re.fullmatch(r"[A-Za-z_]\w*", name) or "\0" in value:
                raise InvalidError(f'env: {name!r} cannot be set in an environment; use NAME = "text"', "env")


class Settings(Record, frozen=True, kw_only=True):
    home: HomeConfig = HomeConfig()
    agent: AgentConfig = AgentConfig()

    @property
    def auto_commit(self) -> bool:
        return self.home.auto_commit if self.agent.auto_commit is None else self.agent.auto_commit

    def limit(self, key: str) -> int:
        value: int = getattr(self.agent.limits, key) or getattr(self.home.limits, key) or DEFAULT_LIMITS[key]
        return value
