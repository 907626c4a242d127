"""Every tool by name, for the model, `holon tool` and the manual."""

from functools import cache

from holon.core.errors import HolonError, explain, not_found
from holon.core.records import Values, build
from holon.core.schemas import ToolSpec, schema_of
from holon.home import config
from holon.tools import callbacks, children, files, items, memory, tasks, waiting
from holon.tools.base import Call, Tool

TOOLS: dict[str, type[Tool]] = {
    tool.__name__: tool
    for tool in (
        *(items.CreateWorkItem, items.UpdateWorkItem, items.PickWorkItem, items.GetWorkItem, items.ListWorkItems),
        *(items.CompleteWorkItem, waiting.WaitFor),
        *(tasks.ExecCommand, tasks.ListTasks, tasks.TaskOutput, tasks.TaskInput, tasks.TaskStop),
        *(files.ReadFile, files.WriteFile, files.EditFile),
        *(waiting.CreateTimer, waiting.ListTimers, waiting.CancelTimer),
        *(callbacks.CreateCallback, callbacks.CancelWaiting),
        *(children.SpawnAgent, memory.MemorySearch),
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
    return build(TOOLS[name], arguments).run(call)


def check_permitted(name: str, call: Call) -> None:
    if not config.read_agent_config(call.store.agent.path).permissions.allows_tool(name):
        raise HolonError(f"{name} is not among permissions.tools in agent.toml; do without it, or ask the operator")


@cache
def descriptions() -> list[ToolSpec]:
    return [ToolSpec(name, " ".join((tool.__doc__ or "").split()), schema_of(tool)) for name, tool in TOOLS.items()]
