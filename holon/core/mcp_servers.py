"""What `[mcp.NAME]` in agent.toml may say. The file is tracked, so it names a secret and never holds one."""

import re
from datetime import timedelta

from holon.core.errors import InvalidError
from holon.core.records import Record

SEPARATOR = "__"  # between a server's name and a tool's; neither a server nor a built-in tool has it in its name

_VARIABLE = r"[A-Za-z_][A-Za-z0-9_]*"
_URL = r"https?://(\[[0-9A-Fa-f:]+\]|[\w.-]+)(:[0-9]{1,5})?([/?][!-~]*)?"


class McpServer(Record, frozen=True, kw_only=True):
    command: list[str] = []
    env: dict[str, str] = {}
    pass_env: list[str] = []
    url: str = ""
    token_env: str = ""
    headers_env: dict[str, str] = {}
    tools: list[str] | None = None  # patterns; None for all
    timeout: timedelta = timedelta(minutes=5)


def check_servers(servers: dict[str, McpServer]) -> None:
    """A record does not know its own name, which each message needs. No message quotes what may be a secret."""
    for name, server in servers.items():
        if len(name) > 32 or not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([_-][A-Za-z0-9]+)*", name):
            raise _invalid(name, "", "this cannot begin a tool's name; use up to 32 letters, digits and single - or _")
        if bool(server.command) == bool(server.url):
            raise _invalid(name, "", 'give one of command = ["program", "argument"] and url = "https://…"')
        if server.timeout <= timedelta(0):
            raise _invalid(name, "timeout", 'this leaves no time; give a duration like "5m"')
        (_check_program if server.command else _check_address)(name, server)


def _check_program(name: str, server: McpServer) -> None:
    for key in ("token_env", "headers_env"):
        if getattr(server, key):
            raise _invalid(name, key, 'this goes with url; give a command its secret with pass_env = ["NAME"]')
    if not server.command[0] or any("\0" in word for word in server.command):
        raise _invalid(name, "command", 'this names no program; write it like ["program", "argument"]')
    for variable, value in server.env.items():
        if not re.fullmatch(_VARIABLE, variable) or "\0" in value:
            raise _invalid(name, "env", f'{variable!r} cannot be set in an environment; use NAME = "text"')


def _check_address(name: str, server: McpServer) -> None:
    for key in ("env", "pass_env"):
        if getattr(server, key):
            raise _invalid(name, key, 'this goes with command; give a URL its secret with token_env = "NAME"')
    if re.match(r"\w+://[^/]*@", server.url):
        raise _invalid(name, "url", "this holds a credential; move it to secrets.env, and name it in headers_env")
    if not re.fullmatch(_URL, server.url):
        raise _invalid(name, "url", 'this is not an HTTP URL; write it like "https://example.org/mcp"')
    if not all(re.fullmatch(r"[A-Za-z0-9_-]+", header) for header in server.headers_env):
        raise _invalid(name, "headers_env", 'a key is not a header\'s name; write it like { X-Api-Key = "NAME" }')
    named = [("token_env", server.token_env)] if server.token_env else []
    for key, variable in named + [("headers_env", variable) for variable in server.headers_env.values()]:
        if not re.fullmatch(_VARIABLE, variable):
            raise _invalid(name, key, "this is not a variable's name; put NAME=value in secrets.env, and NAME here")


def _invalid(name: str, key: str, message: str) -> InvalidError:
    where = f"mcp.{name}.{key}".removesuffix(".")
    return InvalidError(f"{where}: {message}", where)
