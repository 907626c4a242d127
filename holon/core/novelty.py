"""What a step has brought, in a form in which a repeat shows. The agent gets on for as long as some of it is new."""

import re
import zlib

from holon.core.entries import ToolCall
from holon.core.mcp_servers import SEPARATOR
from holon.core.records import Values

COMPARED_CHARACTERS = 8000  # from each end of a text

# Times, durations, ids of all sorts and the names of temporary files differ at each run.
_NOISE = (
    r"(?<=omitted …\]).*|"  # how to get the rest of a cut output names its task
    r"/tmp/\S+|\b[0-9a-f-]{36}\b|\b(?=[a-zA-Z]*\d)[a-zA-Z\d]{8,}\b|\d+(?:[:.]\d+)+|\d{4,}|\d+ ?m?s\b"
)


def mark(*facts: object) -> int:
    return zlib.crc32(ascii(facts).encode())


def of_call(call: ToolCall, result: Values) -> int | None:
    """None if it cannot be progress: it failed, or it only keeps the books, whose changes count by themselves."""
    if "error" in result:
        return None
    if call.name == "ExecCommand":
        return mark(command_of(call), result.get("status"), without_noise(str(result.get("output"))))
    if call.name in ("ReadFile", "TaskOutput"):
        output = without_noise(str(result.get("output")))
        return mark(result.get("path"), result.get("content"), output, *result.get("images", []))
    if call.name == "TaskInput" and "output" in result:  # the same keys, such as a debugger's `next`, may get on
        return mark(call.name, call.arguments.get("text"), without_noise(str(result["output"])))
    if call.name in ("WriteFile", "EditFile", "TaskInput", "SpawnAgent"):
        return mark(call.name, sorted(call.arguments.items()))
    if call.name in ("WebFetch", "WebSearch"):
        return mark(call.name, sorted(call.arguments.items()), without_noise(str(result.get("content"))))
    if SEPARATOR in call.name:
        text = without_noise(str(result.get("content")))
        return mark(call.name, sorted(call.arguments.items()), text, *result.get("images", []))
    return None


def command_of(call: ToolCall) -> object:
    """The journal holds the arguments as they were sent, so the command may be under another name."""
    return call.arguments.get("cmd") or call.arguments


def without_noise(text: str) -> str:
    if len(text) > 2 * COMPARED_CHARACTERS:
        text = text[:COMPARED_CHARACTERS] + text[-COMPARED_CHARACTERS:]
    return re.sub(_NOISE, "", text)
