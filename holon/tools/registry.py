"""Every tool by name, for the model, `holon tool` and the manual."""

from functools import cache
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints

from holon.core.errors import HolonError, explain, not_found
from holon.core.records import Record, Values, bare_type, build, fields_of
from holon.tools import callbacks, files, items, tasks, waiting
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
    )
}


def call_tool(name: str, arguments: Values, call: Call) -> Values:
    """The tool's result, or `{"error": …}`."""
    try:
        if name not in TOOLS:
            raise not_found("tool", name, TOOLS, "use one of " + ", ".join(TOOLS))
        return build(TOOLS[name], arguments).run(call)
    except (HolonError, OSError) as error:
        return {"error": explain(error)}


@cache
def descriptions() -> list[Values]:
    return [
        {"name": name, "description": " ".join((tool.__doc__ or "").split()), "parameters": _schema(tool)}
        for name, tool in TOOLS.items()
    ]


def _schema(annotation: Any) -> Values:
    """JSON Schema in its plainest form: every request pays for it, and some servers know no `$ref` or `anyOf`."""
    if get_origin(annotation) is Annotated:
        inner, description = get_args(annotation)
        return _schema(inner) | {"description": description}
    kind = bare_type(annotation)
    if get_origin(kind) is Literal:
        return {"type": "string", "enum": list(get_args(kind))}
    if get_origin(kind) is list:
        return {"type": "array", "items": _schema(get_args(kind)[0])}
    if not issubclass(kind, Record):
        return {"type": {str: "string", int: "integer", bool: "boolean"}[kind]}
    hints = get_type_hints(kind, include_extras=True)
    required = [name for name, field in fields_of(kind).items() if field.required]
    schema = {"type": "object", "properties": {name: _schema(hints[name]) for name in fields_of(kind)}}
    return schema | {"required": required} if required else schema
