"""Trying an agent's servers for `holon doctor`. No tool is called, and nothing is cached or journalled."""

import re
import time
from collections.abc import Iterator
from fnmatch import fnmatchcase

from holon.core.errors import HolonError, closest
from holon.core.findings import Finding, Level
from holon.core.mcp_servers import REFERENCE, McpServer, looks_secret
from holon.home import config
from holon.home.layout import Agent, tilde
from holon.home.store import View
from holon.tools.mcp import health, opening
from holon.work import workspaces


def examine(view: View, name: str) -> list[Finding]:
    agent, settings = view.agent, view.settings.agent
    server = settings.mcp[name]

    def finding(level: Level, text: str) -> Finding:
        return Finding(level, f"agent {agent.name}", f"MCP server {name} {text}")

    warnings = [finding("warning", text) for text in _doubts(agent, server)]
    try:
        workspace = workspaces.directory(view, workspace=workspaces.location(view, "")) if server.command else None
        connection, offered = opening.open_server(agent, settings, server, workspace, time.sleep)
    except (HolonError, OSError) as error:
        remedy = f"see mcp.{name} in {tilde(config.lineage(agent)[-1].config)}"
        return [finding("problem", f"{health.cause_of(agent, server, error)}; {remedy}"), *warnings]
    connection.close()

    names = [tool["name"] for tool in offered]
    count = sum(map(server.allows, names))
    found = [finding("ok", f"speaks {connection.version}, and gives the agent {count} of its {len(names)} tools")]
    for variable in health.unset_variables(agent, server):
        text = f"starts without {variable}; set that in {tilde(agent.home.secrets)}, or take it out of pass_env"
        found.append(finding("problem" if looks_secret(variable) else "warning", text))
    for pattern in server.tools or []:
        if not any(fnmatchcase(tool, pattern) for tool in names):
            remedy = f"did you mean {likely!r}?" if (likely := closest(pattern, names)) else "take it out of tools"
            found.append(finding("warning", f"has no tool like {pattern!r}; {remedy}"))
    if failed := view.ledger.failed_servers.get(name):
        until = "a call succeeds" if failed.only_calls else "the agent's next turn"
        found.append(finding("warning", f"last {failed.cause}; `holon status` lists that until {until}"))
    return found + warnings


def _doubts(agent: Agent, server: McpServer) -> Iterator[str]:
    """What may work, though hardly as it was meant."""
    secrets = tilde(agent.home.secrets)
    for variable, value in server.env.items():
        remedy = f'set {variable} in {secrets}, and write pass_env = ["{variable}"] instead'
        if re.fullmatch(r"\$\{.*\}|\$\w+", value):
            yield f"gets env.{variable} as it is written, with nothing filled in; {remedy}"
        elif looks_secret(variable) and len(value) >= opening.SHORTEST_SECRET:
            yield f"seems to have a secret in env.{variable}, and agent.toml is tracked; {remedy}"
    try:
        only_here = config.read_variables(agent.home).keys() - config.read_secrets(agent.home).keys()
    except HolonError:
        return  # the findings about files tell of this
    named = [server.token_env, *server.headers_env.values(), *re.findall(REFERENCE, " ".join(server.headers.values()))]
    for variable in sorted(only_here.intersection([*named, *filter(looks_secret, server.pass_env)])):
        yield f"gets {variable} only from this shell's environment, which a service lacks; put it in {secrets}"
