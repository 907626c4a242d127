"""Journalling that a server cannot be used, and that it can again. `holon status` reads the ledger for it."""

import re
from contextlib import suppress

from holon.core.actors import RUNTIME
from holon.core.entries import ServerFailed, ServerRecovered
from holon.core.errors import HolonError, explain
from holon.core.masking import masked
from holon.core.mcp_servers import McpServer
from holon.core.novelty import without_noise
from holon.home import config
from holon.home.layout import Agent, tilde
from holon.home.store import Store
from holon.tools.mcp.connection import ServerError
from holon.work.changes import changing


def cause_of(agent: Agent, server: McpServer, error: HolonError | OSError) -> str:
    """It goes on from the server's name."""
    cause = str(error) if isinstance(error, ServerError) else f"could not start ({explain(error)})"
    with suppress(HolonError):
        if unset := unset_variables(agent, server):
            cause += f"; its pass_env names {', '.join(unset)}, which {tilde(agent.home.secrets)} does not set"
    return masked(config.provider_keys(agent.home), cause)


def unset_variables(agent: Agent, server: McpServer) -> list[str]:
    """Only names in capitals: anything else is a pattern, or may be the secret itself."""
    variables = config.read_variables(agent.home)
    return [name for name in server.pass_env if re.fullmatch(r"[A-Z][A-Z0-9_]*", name) and not variables.get(name)]


def report_failure(store: Store, name: str, cause: str, *, only_calls: bool = False) -> None:
    known = store.ledger.failed_servers.get(name)
    if known is None or without_noise(known.cause) != without_noise(cause):  # its stderr may hold times and ids
        _record(store, ServerFailed(server=name, cause=cause, only_calls=only_calls))


def report_success(store: Store, name: str, *, of_call: bool = False) -> None:
    if (known := store.ledger.failed_servers.get(name)) and (of_call or not known.only_calls):
        _record(store, ServerRecovered(server=name))


def _record(store: Store, entry: ServerFailed | ServerRecovered) -> None:
    with suppress(HolonError, OSError), changing(store, RUNTIME) as change:  # a call's result must not be lost over it
        change.record(entry)
