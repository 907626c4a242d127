"""Making a built-in tool from arguments that are loosely written."""

from functools import cache

from holon.core.arguments import is_blank, understood
from holon.core.errors import InvalidError
from holon.core.records import Values, build, fields_of
from holon.core.schemas import schema_of
from holon.tools.base import Tool

# What other agents' tools call the same things. `timeout` is not here, since some count it in seconds.
_SYNONYMS = {
    **dict.fromkeys(("command", "script"), ("cmd",)),
    **dict.fromkeys(("cwd", "workingdirectory", "dir", "directory"), ("workdir",)),
    **dict.fromkeys(("filepath", "file", "filename"), ("path",)),
    **dict.fromkeys(("oldstring", "oldstr", "old"), ("old_text",)),
    **dict.fromkeys(("newstring", "newstr", "new"), ("new_text",)),
    **dict.fromkeys(("contents", "filetext", "text"), ("content",)),
    **dict.fromkeys(("content", "step", "input", "chars"), ("text",)),
    **dict.fromkeys(("todos", "steps"), ("todo_list",)),
    **dict.fromkeys(("done", "complete", "success", "succeeded"), ("completed",)),
    "id": ("work_item_id", "task_id", "timer_id", "waiting_intent_id"),
    "limit": ("max_lines",),
    "offset": ("start_line",),
    "q": ("query",),
    "status": ("state",),
    "todo": ("pending",),
    "failure": ("failed",),
}
_COMMENTS = ("description", "explanation", "justification")  # on the call itself, for whoever watches
_NO_LIMIT_IF_ZERO = ("timeout_ms", "duration_ms", "interval_ms", "every_ms", "recheck_after_ms", "expires_after_ms")

_schema_of = cache(schema_of)


def for_script(kind: type[Tool], arguments: Values) -> Tool:
    """Arguments that are right as they stand keep their exact meaning: `plan: ""` erases the plan."""
    try:
        return build(kind, _without_zero_limits(arguments))
    except InvalidError:
        return build(kind, _understood(kind, arguments))


def for_model(kind: type[Tool], arguments: Values) -> Tool:
    """Many models fill every optional argument with a blank, and mean nothing by it."""
    given = _understood(kind, arguments)
    optional = {name for name, field in fields_of(kind).items() if not field.required}
    blanks = {key for key in optional.intersection(given) if is_blank(given[key])}
    fillers = blanks - {*kind.blank_is_meant, *kind.blank_clears}
    if fillers:
        fillers.update(blanks.intersection(kind.blank_clears))
    return build(kind, {key: value for key, value in given.items() if key not in fillers})


def _understood(kind: type[Tool], arguments: Values) -> Values:
    given, known = understood(arguments, _schema_of(kind), _SYNONYMS), fields_of(kind)
    kept = {key: value for key, value in given.items() if key in known or not (key in _COMMENTS or is_blank(value))}
    return _without_zero_limits(kept)


def _without_zero_limits(arguments: Values) -> Values:
    return {key: value for key, value in arguments.items() if not (key in _NO_LIMIT_IF_ZERO and value in (0, "0"))}
