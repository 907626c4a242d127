"""What config.toml and agent.toml may say."""

import re
from typing import Literal

from msgspec.structs import force_setattr, replace

from holon.core.channel_settings import ChannelSettings, check_channels
from holon.core.checks import require_command
from holon.core.errors import InvalidError
from holon.core.mcp_servers import McpServer, check_servers
from holon.core.names import is_name, is_variable_name, slot_in
from holon.core.permissions import Permissions, SandboxKind
from holon.core.provider_settings import ModelSettings, Price, Provider
from holon.core.records import Record, at_least, fields_of
from holon.core.versions import FIRST_FORMAT

DEFAULT_LISTEN = "127.0.0.1:7878"

# The least value that each of these limits may have. For any other it is 1.
_LEAST_LIMITS = {"task_output_bytes": 1024} | dict.fromkeys(
    ("max_children", "keep_days", "keep_bytes", "keep_timers", "keep_journal_days"), 0
)
_SANDBOX_KEYS = ("sandbox", "network", "readable", "repository")


class Limits(Record, frozen=True, kw_only=True):
    """None means "as the level above says": agent.toml, then config.toml, then `DEFAULT_LIMITS`."""

    tokens_per_turn: int | None = None
    tokens_per_item: int | None = None
    tokens_per_day: int | None = None
    tokens_per_home_day: int | None = None
    cost_per_turn: float | None = None
    cost_per_item: float | None = None
    cost_per_day: float | None = None
    cost_per_home_day: float | None = None
    steps_per_turn: int | None = None
    max_active_items: int | None = None
    hook_seconds: int | None = None
    max_children: int | None = None
    max_spawn_depth: int | None = None
    task_output_bytes: int | None = None
    keep_days: int | None = None
    keep_bytes: int | None = None
    keep_timers: int | None = None
    keep_journal_days: int | None = None
    pending_messages: int | None = None
    callbacks_per_second: int | None = None

    def __post_init__(self) -> None:
        for key in fields_of(Limits):
            if (value := getattr(self, key)) is not None and not key.startswith("cost"):
                at_least(_LEAST_LIMITS.get(key, 1), value, f"limits.{key}")


# A long day's coding, of 1,000 steps, takes about three quarters of what a day allows.
DEFAULT_LIMITS: dict[str, float] = {
    "tokens_per_turn": 30_000_000,
    "tokens_per_item": 120_000_000,
    "tokens_per_day": 40_000_000,
    "tokens_per_home_day": 80_000_000,
    "cost_per_turn": 40,
    "cost_per_item": 150,
    "cost_per_day": 50,
    "cost_per_home_day": 100,
    "steps_per_turn": 1200,
    "max_active_items": 0,
    "hook_seconds": 60,
    "max_children": 4,
    "max_spawn_depth": 2,
    "task_output_bytes": 8 * 2**20,
    "keep_days": 14,
    "keep_bytes": 256 * 2**20,
    "keep_timers": 200,
    "keep_journal_days": 0,  # for good
    "pending_messages": 1000,
    "callbacks_per_second": 100,
}


class Daemon(Record, frozen=True, kw_only=True):
    parallel_agents: int = 8

    def __post_init__(self) -> None:
        at_least(1, self.parallel_agents, "daemon.parallel_agents")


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


class Search(Record, frozen=True, kw_only=True):
    kind: Literal["searxng", "brave"]
    url: str = ""
    api_key_env: str = ""
    ca_file: str | None = None

    def __post_init__(self) -> None:
        if self.url and not re.fullmatch(r"https?://[^\s?#@/]+(/[^\s?#]*)?", self.url):
            remedy = 'write it like "https://search.example.org", with no query and no password'
            raise InvalidError(f"search.url is not a plain URL; {remedy}", "search.url")
        if self.api_key_env and not is_variable_name(self.api_key_env):
            remedy = "put the key in secrets.env, and its name here"
            raise InvalidError(f"search.api_key_env is not the name of a variable; {remedy}", "search.api_key_env")

    @property
    def key_variable(self) -> str:
        return self.api_key_env or ("BRAVE_API_KEY" if self.kind == "brave" else "")


class HomeConfig(Record, frozen=True, kw_only=True):
    format: int = FIRST_FORMAT
    model: str = ""
    fallback: list[str] = []
    providers: dict[str, Provider] = {}
    models: dict[str, ModelSettings] = {}
    prices: dict[str, Price] = {}
    auto_commit: bool = False
    checkpoints: bool = True
    http: Http = Http()
    search: Search | None = None
    channels: dict[str, ChannelSettings] = {}
    daemon: Daemon = Daemon()
    limits: Limits = Limits()

    def __post_init__(self) -> None:
        check_channels(self.channels)
        for name in self.models:
            if "/" not in name:
                remedy = f'write it in quotes, like [models."PROVIDER/{name}"]'
                raise InvalidError(f"models: {name!r} names no provider; {remedy}", f"models.{name}")


class AgentConfig(Record, frozen=True, kw_only=True):
    other_spellings = dict.fromkeys(
        ("mcpServers", "mcp_servers", "servers"), "write a table [mcp.NAME] for each server"
    )

    model: str = ""
    fallback: list[str] | None = None
    command: list[str] = []
    workspace: str = ""
    workspace_mode: Literal["shared", "worktree"] = "shared"
    host: str = ""
    parent: str = ""
    permissions: Permissions = Permissions()
    sandbox: SandboxKind | None = None  # another place for permissions.sandbox
    exec_prefix: list[str] = []
    exec_workdir: str = ""
    auto_commit: bool | None = None
    checkpoints: bool | None = None
    verify: str = ""
    env: dict[str, str] = {}
    pass_env: list[str] = []
    mcp: dict[str, McpServer] = {}
    limits: Limits = Limits()

    def __post_init__(self) -> None:
        if self.model and self.command:
            raise InvalidError("model and command each choose an engine; keep one", "command")
        if self.exec_prefix and not _may_name_a_program(self.exec_prefix[0]):
            raise InvalidError(
                'exec_prefix names no program; write each word apart, like ["ssh", "host"]', "exec_prefix"
            )
        if self.exec_workdir and not self.exec_prefix:
            raise InvalidError("exec_workdir is the directory behind exec_prefix; set that too", "exec_workdir")
        if self.parent and not (is_name(self.parent) or slot_in(self.parent)):
            raise InvalidError("parent cannot name an agent; mend or remove it", "parent")
        if self.mcp and self.command:
            raise InvalidError("mcp serves the built-in loop, and command replaces that; keep one", "mcp")
        require_command(self.verify)
        check_servers(self.mcp)
        if self.sandbox:
            force_setattr(self, "permissions", replace(self.permissions, sandbox=self.sandbox))
        self.check_sandbox()
        for name, value in self.env.items():
            if not is_variable_name(name) or "\0" in value:
                raise InvalidError(f'env: {name!r} cannot be set in an environment; use NAME = "text"', "env")

    def check_sandbox(self) -> None:
        if not self.permissions.sandbox:
            return
        for key, is_set, why in (
            ("command", self.command, "a program acts through `holon`, which is not in the sandbox"),
            ("exec_prefix", self.exec_prefix, "the sandbox does not reach to where the commands run"),
            ("workspace_mode", self.workspace_mode == "worktree", "git would run the agent's hooks outside it"),
        ):
            if is_set:
                raise InvalidError(f"sandbox and {key} do not go together, since {why}; keep one", key)


def _may_name_a_program(word: str) -> bool:
    """A path may hold a space. A bare name that does is a whole command line, such as "ssh host"."""
    return bool(word) and (" " not in word or "/" in word)


def under_parent(child: AgentConfig, parent: AgentConfig) -> AgentConfig:
    """Whatever its template says, a child reaches and spends no more than its parent."""
    own_sandbox = {} if parent.permissions.sandbox else {key: getattr(child.permissions, key) for key in _SANDBOX_KEYS}
    child = replace(child, permissions=replace(parent.permissions, **own_sandbox))
    child = replace(child, verify=parent.verify or child.verify)
    inherited = ("pass_env", "exec_prefix", "exec_workdir", "limits", "fallback", "host", "checkpoints")
    engine = {} if child.command else {"model": parent.model, "mcp": parent.mcp}
    return replace(child, env=child.env | parent.env, **{key: getattr(parent, key) for key in inherited}, **engine)


class Settings(Record, frozen=True, kw_only=True):
    home: HomeConfig = HomeConfig()
    agent: AgentConfig = AgentConfig()

    @property
    def auto_commit(self) -> bool:
        return self.home.auto_commit if self.agent.auto_commit is None else self.agent.auto_commit

    @property
    def checkpoints(self) -> bool:
        return self.home.checkpoints if self.agent.checkpoints is None else self.agent.checkpoints

    @property
    def fallback(self) -> list[str]:
        return self.home.fallback if self.agent.fallback is None else self.agent.fallback

    def amount(self, key: str) -> float:
        for limits in (self.agent.limits, self.home.limits):
            value: float | None = getattr(limits, key)
            if value is not None:
                return value
        return DEFAULT_LIMITS[key]

    def limit(self, key: str) -> int:
        return int(self.amount(key))
