"""Every tool by name, for the model, `holon tool` and the manual."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

from holon.core.errors import HolonError, explain, not_found
from holon.core.permissions import Permissions
from holon.core.records import Values
from holon.core.schemas import ToolSpec, schema_of
from holon.home import config
from holon.home.layout import Agent
from holon.tools import callbacks, children, completing, files, items, leniency, memory, tasks, timers, waiting, writing
from holon.tools.base import Call, Tool
from holon.tools.web import tools as web
from holon.work import checkpoints, workspaces

TOOLS: dict[str, type[Tool]] = {
    tool.__name__: tool
    for tool in (
        *(items.CreateWorkItem, items.UpdateWorkItem, items.PickWorkItem, items.GetWorkItem, items.ListWorkItems),
        *(completing.CompleteWorkItem, waiting.WaitFor),
        *(tasks.ExecCommand, tasks.ListTasks, tasks.TaskOutput, tasks.TaskInput, tasks.TaskStop),
        *(files.ReadFile, writing.WriteFile, writing.EditFile),
        *(timers.CreateTimer, timers.ListTimers, timers.CancelTimer),
        *(callbacks.CreateCallback, callbacks.CancelWaiting),
        *(children.SpawnAgent, memory.MemorySearch, memory.Remember),
        *(web.WebFetch, web.WebSearch),
    )
}


def call_tool(name: str, arguments: Values, call: Call) -> Values:
    """The tool's result, or `{"error": …}`."""
    try:
        return run_tool(name, arguments, call)
    except (HolonError, OSError) as error:
        return {"error": explain(error)}


def run_tool(name: str, arguments: Values, call: Call) -> Values:
    if name not in TOOLS:
        raise not_found("tool", name, TOOLS, "use one of " + ", ".join(TOOLS))
    check_permitted(name, call)
    tool = (leniency.for_model if call.is_the_models else leniency.for_script)(TOOLS[name], arguments)
    if not tool.changes_files:
        return tool.run(call)
    with changing_files(call):
        return tool.run(call)


@contextmanager
def changing_files(call: Call) -> Iterator[None]:
    call.actor.require_may_change(call.store.agent.name)
    workspaces.prepare(call.store)
    checkpoints.before_change(call.store)
    try:
        yield
    finally:
        if call.store.ledger.turn is None:  # whose end would see to it
            checkpoints.settle(call.store)


def check_permitted(name: str, call: Call) -> None:
    permissions = config.read_agent_config(call.store.agent.path).permissions
    if permissions.lacks_network_for(name):
        remedy = "do without it, or ask the operator to set permissions.network in agent.toml"
        raise HolonError(f"{name} needs a network, and this agent's sandbox has none; {remedy}")
    if not permissions.allows_tool(name):
        raise HolonError(f"{name} is not among permissions.tools in agent.toml; do without it, or ask the operator")


def offered(agent: Agent) -> list[ToolSpec]:
    """Without the web tools that cannot work. A broken settings file is reported by a call, and hides no others."""
    permissions, has_search = Permissions(), False
    with suppress(HolonError, OSError):
        permissions = config.read_agent_config(agent.path).permissions
        has_search = config.read_home_config(agent.home).search is not None
    usable = [tool for tool in descriptions() if not permissions.lacks_network_for(tool.name)]
    return [tool for tool in usable if has_search or tool.name != "WebSearch"]


@cache
def descriptions() -> list[ToolSpec]:
    return [ToolSpec(name, " ".join((tool.__doc__ or "").split()), schema_of(tool)) for name, tool in TOOLS.items()]
