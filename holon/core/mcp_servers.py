"""What `[mcp.NAME]` in agent.toml may say. The file is tracked, so it names a secret and never holds one."""

import re
import shlex
from datetime import timedelta
from fnmatch import fnmatchcase

from holon.core.errors import InvalidError
from holon.core.names import is_header_name
from holon.core.records import Record, spellings
from holon.core.text import squeezed

SEPARATOR = "__"  # between a server's name and a tool's; neither a server nor a built-in tool has it in its name

_VARIABLE = r"[A-Za-z_][A-Za-z0-9_]*"
REFERENCE = rf"\$\{{(?:env:)?({_VARIABLE})\}}"  # in a header's value
_URL = r"https?://(\[[0-9A-Fa-f:]+\]|[\w.-]+)(:[0-9]{1,5})?([/?][!-~]*)?"
_SECRET_NAME = r"(?i)(key|token|secret|auth|authorization|cookie|password|passwd|credentials?|signature|[_-]pat)$"
_SECRET_VALUE = r"(?i)^(bearer|basic|token) |(?=[a-z]*\d)[a-z\d]{20}"
_EDITOR_VARIABLE = r"\$\{(workspaceFolder|workspaceRoot|userHome|input:|env:)"
_TYPES = {"stdio": "command", "local": "command", "http": "url", "streamablehttp": "url", "remote": "url"}


class McpServer(Record, frozen=True, kw_only=True):
    other_spellings = spellings(
        {
            'write type = "stdio" or "http", or leave it out': "transport transportType",
            'write url = "https://…"': "serverUrl httpUrl baseUrl uri",
            'write env = { NAME = "value" }': "environment envs",
            'put the variables in secrets.env, and write pass_env = ["NAME"]': "envFile env_file env_vars",
            'put NAME=value in secrets.env, and write token_env = "NAME"': "bearer_token_env_var bearer_token token",
            'write headers = { X-Api-Key = "${NAME}" }': "http_headers env_http_headers",
            'write tools = ["get_*"], with patterns for those that the agent may use': "enabled_tools includeTools",
            'write timeout = "90s"': "startup_timeout_sec startup_timeout_ms tool_timeout_sec",
            "remove it, since Holon asks nobody before it calls a server's tool": "autoApprove alwaysAllow trust",
            "remove it; to turn a server off, comment out its table": "disabled enabled",
        }
    )

    type: str = ""  # it follows from command or url, but servers' READMEs give it
    command: list[str] = []
    args: list[str] = []
    cwd: str = ""
    env: dict[str, str] = {}
    pass_env: list[str] = []
    url: str = ""
    token_env: str = ""
    headers: dict[str, str] = {}
    headers_env: dict[str, str] = {}
    tools: list[str] | None = None  # patterns; None for all
    timeout: timedelta = timedelta(minutes=5)

    def allows(self, tool: str) -> bool:
        return self.tools is None or any(fnmatchcase(tool, pattern) for pattern in self.tools)


def looks_secret(name: str) -> bool:
    """By the name of a variable or a header."""
    return re.search(_SECRET_NAME, name) is not None


def words_of(line: str) -> list[str]:
    """A command line, split as a shell would. What only a shell could carry out is refused, and not passed on."""
    try:
        words = shlex.split(line)
    except ValueError:
        raise InvalidError('a quote in its command is not closed; write it like ["program", "argument"]') from None
    if re.match(rf"\s*{_VARIABLE}=", line):
        raise InvalidError('its command begins by setting a variable; move that to env = { NAME = "value" }')
    unquoted = re.sub(r"""\\.|'[^']*'|"[^"$`]*\"""", "", line)
    if re.search(r"[|&;<>`$]", unquoted):
        raise InvalidError('its command needs a shell; write command = ["sh", "-c", "…"]')
    return words


def check_servers(servers: dict[str, McpServer]) -> None:
    """A record does not know its own name, which each message needs. No message quotes what may be a secret."""
    for name, server in servers.items():
        if len(name) > 32 or not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([_-][A-Za-z0-9]+)*", name):
            raise _invalid(name, "", "this cannot begin a tool's name; use up to 32 letters, digits and single - or _")
        if bool(server.command) == bool(server.url):
            raise _invalid(name, "", 'give one of command = ["program", "argument"] and url = "https://…"')
        if server.timeout <= timedelta(0):
            raise _invalid(name, "timeout", 'this leaves no time; give a duration like "5m"')
        _check_type(name, server)
        if server.command:
            _check_program(name, server)
        else:
            _check_address(name, server)


def _check_type(name: str, server: McpServer) -> None:
    kind, given = squeezed(server.type), "command" if server.command else "url"
    if kind == "sse":
        remedy = 'write type = "http", with the url for streamable HTTP, which often ends in /mcp'
        raise _invalid(name, "type", f"Holon does not speak the older HTTP+SSE transport; {remedy}")
    if kind and _TYPES.get(kind) != given:
        fitting = "stdio" if server.command else "http"
        raise _invalid(name, "type", f'this does not go with {given}; write "{fitting}", or leave it out')


def _check_program(name: str, server: McpServer) -> None:
    for key in ("token_env", "headers", "headers_env"):
        if getattr(server, key):
            raise _invalid(name, key, 'this goes with url; give a command its secret with pass_env = ["NAME"]')
    if not server.command[0] or any("\0" in word for word in server.command):
        raise _invalid(name, "command", 'this names no program; write it like ["program", "argument"]')
    for key, words in (("args", server.args), ("cwd", [server.cwd])):
        if any("\0" in word for word in words):
            raise _invalid(name, key, "this holds a NUL, which no program can be given; remove it")
        if any(re.search(_EDITOR_VARIABLE, word) for word in words):
            remedy = 'write the value itself, or give a secret with pass_env = ["NAME"]'
            raise _invalid(name, key, f"Holon fills in no ${{…}} here, and a server runs in the workspace; {remedy}")
    for variable, value in server.env.items():
        if not re.fullmatch(_VARIABLE, variable) or "\0" in value:
            raise _invalid(name, "env", f'{variable!r} cannot be set in an environment; use NAME = "text"')


def _check_address(name: str, server: McpServer) -> None:
    for key in ("env", "pass_env"):
        if getattr(server, key):
            raise _invalid(name, key, 'this goes with command; give a URL its secret with token_env = "NAME"')
    for key in ("args", "cwd"):
        if getattr(server, key):
            raise _invalid(name, key, "this goes with command, and not with url; remove it")
    for header, value in server.headers.items():
        _check_header(name, header, value)
    if re.match(r"\w+://[^/]*@", server.url):
        raise _invalid(name, "url", "this holds a credential; move it to secrets.env, and name it in headers_env")
    if not re.fullmatch(_URL, server.url):
        raise _invalid(name, "url", 'this is not an HTTP URL; write it like "https://example.org/mcp"')
    if not all(is_header_name(header) for header in server.headers_env):
        raise _invalid(name, "headers_env", 'a key is not a header\'s name; write it like { X-Api-Key = "NAME" }')
    named = [("token_env", server.token_env)] if server.token_env else []
    for key, variable in named + [("headers_env", variable) for variable in server.headers_env.values()]:
        if not re.fullmatch(_VARIABLE, variable):
            raise _invalid(name, key, "this is not a variable's name; put NAME=value in secrets.env, and NAME here")


def _check_header(name: str, header: str, value: str) -> None:
    if not (is_header_name(header) and re.fullmatch(r"[ -~]*", value)):
        raise _invalid(name, "headers", 'this cannot be sent; write it in plain ASCII, like { X-Team = "blue" }')
    example = '"Bearer ${NAME}"' if header.lower() == "authorization" else '"${NAME}"'
    remedy = f"put NAME=value in secrets.env, and write headers = {{ {header} = {example} }}"
    if re.fullmatch(rf"([A-Za-z-]{{1,12}} )?{REFERENCE}", value):
        return
    written_out = re.sub(REFERENCE, "", value)
    if re.search(r"\$[{A-Za-z_]", written_out):
        raise _invalid(name, "headers", f"Holon cannot fill in the variable in {header}; {remedy}")
    if looks_secret(header) or re.search(_SECRET_VALUE, written_out):
        raise _invalid(name, "headers", f"{header} seems to hold a secret, and agent.toml is tracked; {remedy}")


def _invalid(name: str, key: str, message: str) -> InvalidError:
    where = f"mcp.{name}.{key}".removesuffix(".")
    return InvalidError(f"{where}: {message}", where)
