"""From a server's table to a connection that is ready for calls."""

import os
import re
from pathlib import Path
from shutil import which
from typing import Any

from msgspec.structs import replace

from holon.core.errors import InvalidError
from holon.core.mcp_servers import REFERENCE, McpServer, looks_secret, words_of
from holon.core.records import Values
from holon.core.settings import AgentConfig
from holon.home import config
from holon.home.layout import Agent, tilde
from holon.tasks import environment
from holon.tools.mcp.connection import Connection, ServerError, Sleep

STARTING_SECONDS = 60
MOST_PAGES = 100
SHORTEST_SECRET = 6  # anything shorter may be a common word


def open_server(
    agent: Agent, settings: AgentConfig, server: McpServer, workspace: Path | None, sleep: Sleep
) -> tuple[Connection, list[Values]]:
    """With the tools that it offers. Only a command has a workspace."""
    connection = _start(agent, settings, server, workspace) if workspace else _dial(agent, server)
    try:
        connection.greet(_patience(server), sleep)
        return connection, list_tools(connection, server, sleep)
    except BaseException:
        connection.close()
        raise


def list_tools(connection: Connection, server: McpServer, sleep: Sleep) -> list[Values]:
    listed: list[Any] = []
    place: Values = {}
    for _ in range(MOST_PAGES):
        page = connection.request("tools/list", place, _patience(server), sleep)
        listed += page["tools"] if isinstance(page.get("tools"), list) else []
        if not page.get("nextCursor"):
            tools = [tool for tool in listed if isinstance(tool, dict) and isinstance(tool.get("name"), str)]
            connection.schemas = {tool["name"]: tool.get("inputSchema", {}) for tool in tools}
            return tools
        place = {"cursor": page["nextCursor"]}
    raise ServerError("lists tools without end")


def _patience(server: McpServer) -> float:
    return min(server.timeout.total_seconds(), STARTING_SECONDS)


def _start(agent: Agent, settings: AgentConfig, server: McpServer, workspace: Path) -> Connection:
    from holon.tools.mcp.stdio import StdioConnection

    own = replace(settings, env=settings.env | server.env, pass_env=settings.pass_env + server.pass_env)
    variables = environment.for_task(agent, own)
    # Paths start where the table was written, and not in the workspace, which may be anyone's checkout.
    base = config.lineage(agent)[-1].path / os.path.expanduser(server.cwd)
    if not base.is_dir():
        raise ServerError(f"could not start, as its cwd, {tilde(base)}, is not a directory")
    command = _command(server, base, variables["PATH"])
    from_file = config.read_secrets(agent.home) if own.pass_env else {}
    secrets = [
        value
        for name, value in variables.items()
        if (name in from_file or looks_secret(name)) and len(value) >= SHORTEST_SECRET
    ]
    return StdioConnection(command, base if server.cwd else workspace, variables, secrets)


def _command(server: McpServer, base: Path, search_path: str) -> list[str]:
    def located(program: str) -> str:
        return str(base / os.path.expanduser(program)) if os.sep in program else program

    program, *arguments = server.command
    is_there = os.path.lexists(located(program)) if os.sep in program else which(program, path=search_path)
    if not arguments and " " in program.strip() and not is_there:  # so it is a whole command line
        try:
            program, *arguments = (os.path.expanduser(word) for word in words_of(program))
        except InvalidError as error:
            raise ServerError(f"could not start, as {error}") from None
    return [located(program), *arguments, *server.args]


def _dial(agent: Agent, server: McpServer) -> Connection:
    from holon.tools.mcp.http import HttpConnection

    variables = config.read_variables(agent.home)
    secrets = []

    def secret(variable: str, key: str) -> str:
        if not re.fullmatch(r"[ -~]+", value := variables.get(variable, "").strip()):
            # Not quoted, in case it is the secret itself that was written there.
            remedy = f"set the variable that its {key} names in {tilde(agent.home.secrets)}, as plain ASCII"
            raise ServerError(f"has no secret; {remedy}")
        secrets.append(value.removeprefix("Bearer "))
        return value

    headers = {
        header: re.sub(REFERENCE, lambda found: secret(found[1], "headers table"), value)
        for header, value in server.headers.items()
    }
    headers |= {header: secret(variable, "headers_env") for header, variable in server.headers_env.items()}
    if server.token_env:
        headers["Authorization"] = f"Bearer {secret(server.token_env, 'token_env')}"
    return HttpConnection(server.url, headers, secrets, server.timeout.total_seconds())
